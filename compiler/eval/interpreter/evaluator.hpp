// Runs a file's module-level statements, so that its kernels' free names have values without a Python interpreter.
//
// It gives Python's value or a poison. What it cannot run poisons all that it might change, and only a kernel that
// reaches a poison is refused.
#pragma once

#include <map>
#include <mutex>
#include <set>
#include <unordered_map>

#include "compiler/eval/model.hpp"

namespace kukri::eval {

struct Allowance;
class Effects;
class Evaluator;

/// The variables of a module, a class body, a call or a comprehension.
class Environment final : public Scope, public std::enable_shared_from_this<Environment> {
 public:
  /// Of a module. Skipped code may have imported one that is in doubt.
  enum class State : std::uint8_t { New, Run, InDoubt };

  Environment(Evaluator& evaluator, std::shared_ptr<const ast::Tree> tree, const ast::Names* names,
              std::shared_ptr<Environment> parent)
      : evaluator(evaluator), tree(std::move(tree)), declared(names), parent(std::move(parent)) {}

  /// For the checker, which must also hear of a global that may yet be rebound.
  std::optional<Value> lookup(Name name) override;
  /// For the evaluator: the value by Python's scoping rules, builtins aside.
  std::optional<Value> peek(Name name) override;
  std::vector<std::string> names() override;

  void assign(Name name, Value value) { binder_of(name).put(name, std::move(value)); }
  /// Binds the name here, whatever is declared.
  void put(Name name, Value value);
  /// Where the name is read from.
  Environment& holder_of(Name name);
  /// Where it is assigned.
  Environment& binder_of(Name name);
  Environment& outside_comprehensions() { return declared != nullptr ? *this : parent->outside_comprehensions(); }
  Environment& module() { return parent ? parent->module() : *this; }
  /// How to give a module's global a value from outside.
  std::string override_hint(Name name) const;
  Value as_dict();
  Value as_module();

  Evaluator& evaluator;
  std::shared_ptr<const ast::Tree> tree;
  const ast::Names* declared;  ///< Null for a comprehension.
  std::shared_ptr<Environment> parent;
  bool is_class_body = false;
  bool is_imagined = false;  ///< Only Effects uses it, for all the calls of a function or the like.
  Name self;                 ///< A call's first parameter.
  std::unordered_map<Name, Value> variables;
  std::vector<Name> order;            ///< Names as they were first bound.
  values::Bindings annotation_names;  ///< A class body's, as for a function.

  // A module's.
  std::string module_name;
  std::string package;
  State state = State::New;
  std::unordered_map<Name, std::shared_ptr<const ast::Tree>> overrides;  ///< Expressions not yet evaluated.
  std::unordered_map<Name, Value> overridden;
  std::shared_ptr<Poison> unknown_star;  ///< Set by code that may have bound any name, such as `from unknown import *`.
  std::optional<Builtin> library_star;   ///< Likewise for a library of which kukri does not know every name.

 private:
  Value dict_object_;
  std::weak_ptr<Object> module_object_;
  friend class Evaluator;
};

/// What `globals()` gives. Only for Effects does it stand for the variables of anything but a module.
struct Variables final : Object {
  explicit Variables(std::shared_ptr<Environment> env) : env(std::move(env)) {}
  std::string describe() const override { return "the globals"; }

  std::shared_ptr<Environment> env;
};

/// The `try` and `with` statements that wait for an exception.
struct Guards {
  bool any() const { return of_anything + of_imports > 0; }
  /// Something has not been run, and may have raised.
  void note_failure(const Poison& cause, bool may_be_import_error);

  int of_anything = 0;
  int of_imports = 0;
  /// Set once one of them may have got its exception. Nothing is run from then on until they have all ended.
  std::shared_ptr<Poison> doubt;
};

struct EvaluatorOptions {
  std::vector<std::string> include_directories;
  /// "NAME" or "module.NAME", and the expression that replaces its value.
  std::vector<std::pair<std::string, std::string>> overrides;
  /// Modules that a host supplies, by dotted name, as source text. They are found before any file.
  std::map<std::string, std::string> modules = {};
  /// Lists what kernels have in a module such as "cuda.libdevice", for a star import.
  std::function<std::vector<std::string>(std::string_view module)> members_in_kernels = {};
};

/// Owns every module that one root file reaches. Its values must not outlive it. Safe to share between threads.
class Evaluator {
 public:
  /// Runs the root file. Throws for a syntax error in it, for an exception that it certainly raises, or for a wrong
  /// override.
  Evaluator(std::shared_ptr<const SourceFile> file, EvaluatorOptions options);
  ~Evaluator();
  Evaluator(const Evaluator&) = delete;
  Evaluator& operator=(const Evaluator&) = delete;

  Environment& root() { return *root_; }
  /// An expression in a scope, by default the root's, where `np` is always NumPy. Throws CompileError if it is unknown.
  Value evaluate(const std::string& origin, std::string_view text, Environment* scope = nullptr,
                 const values::Bindings& bound = {});
  /// The same, but where that gives a wrapper around a function, the function and a warning that says so.
  Value evaluate_function(const std::string& origin, std::string_view text, std::vector<Diagnostic>& warnings);
  /// The paths of the modules that have been read so far, with or without success, the root's among them.
  std::vector<std::string> paths();

  // The rest is for the evaluator's own files.

  std::shared_ptr<Environment> new_environment(std::shared_ptr<const ast::Tree> tree, const ast::Names* names,
                                               std::shared_ptr<Environment> parent);
  /// Notes an object that is about to be changed. Returns it.
  Value changing(Value value);
  /// Notes only that it may come to hold itself.
  Value changing_quietly(Value value);
  Value evaluate_in(Environment& module, const std::shared_ptr<const ast::Tree>& expression, bool is_function = false,
                    const values::Bindings& bound = {});
  /// The file's module, which may not have run yet; null if no search directory has it.
  std::shared_ptr<Environment> load(const std::string& dotted);
  void run_module(const std::shared_ptr<Environment>& module);
  bool has_file(const std::string& dotted) const { return is_supplied(dotted) || !locate(dotted).empty(); }
  std::vector<std::shared_ptr<Environment>> modules() const;
  Effects& effects() { return *effects_; }
  const EvaluatorOptions& options() const { return options_; }
  /// What a module's next statement may take.
  Allowance allowance(Span statement) const;

  /// A function that a decorator hides.
  struct Wrapped {
    std::shared_ptr<Function> function;
    Place wrapper;
    std::string reason;  ///< Completes "its wrapper ...".
  };

  std::map<std::shared_ptr<Object>, Wrapped> wrapped;  ///< By what the decorator gave.
  Values kept_classes;  ///< Those of named tuples, whose instances know them only by their numbers.
  std::recursive_mutex mutex;
  std::set<const ast::Function*> functions_run;
  std::int64_t steps_spent = 0;
  int call_depth = 0;
  std::shared_ptr<Poison> too_deep;  ///< Set from a call that is nested past the limit until the outermost one ends.
  Guards guards;
  Values handling;                         ///< The exceptions whose handlers are running.
  bool has_other_search_path = false;      ///< The file may have changed `sys.path`.
  std::shared_ptr<Poison> unseen_imports;  ///< Set if unknown code may have imported and changed any module.
  std::shared_ptr<Poison> strict_errors;   ///< Set once NumPy's floating-point errors may raise.
  std::shared_ptr<Poison> loss;            ///< Set if no name at all can be trusted.

 private:
  bool is_supplied(const std::string& dotted) const;
  bool is_supplied_package(const std::string& dotted) const;
  Value evaluate_text(const std::string& origin, std::string_view text, Environment& scope,
                      std::vector<Diagnostic>* warnings, const values::Bindings& bound = {});
  std::string locate(const std::string& dotted) const;
  void add_module(const std::shared_ptr<Environment>& module);
  void run_root();
  void check_override(const std::string& target);
  void release_cycles();

  EvaluatorOptions options_;
  std::vector<std::string> search_path_;
  std::set<std::string> paths_read_;
  std::shared_ptr<Environment> root_;
  std::map<std::string, std::shared_ptr<Environment>> modules_;
  std::vector<std::weak_ptr<Environment>> environments_;
  std::vector<std::weak_ptr<Object>> changed_;
  std::map<std::string, std::shared_ptr<const ast::Tree>> overrides_;
  std::unique_ptr<Effects> effects_;
};

}  // namespace kukri::eval
