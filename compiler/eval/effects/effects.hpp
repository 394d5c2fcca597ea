// What code that the evaluator does not run might do.
//
// Each of Python's operations has a counterpart here that works on Aliases. It runs nothing. It makes unknown every
// variable and object that the operation might change, and says what its result might be. Two rules keep that simple:
// a variable only gains aliases, and a value that is stored into an object or given to unknown code *escapes*, so
// nothing needs to track where it went.
#pragma once

#include <set>

#include "compiler/eval/effects/aliases.hpp"
#include "compiler/eval/effects/escaped_code.hpp"
#include "compiler/eval/effects/host_libraries.hpp"
#include "compiler/eval/interpreter/interpreter.hpp"

namespace kukri::eval {

struct PossibleArguments {
  /// Those of a call that has been evaluated.
  static PossibleArguments of(const CallArguments& arguments);
  Aliases all() const;
  Aliases at(std::size_t position) const;

  std::vector<Aliases> positional;
  std::vector<std::pair<Name, Aliases>> keywords;
  std::optional<Aliases> spread;             ///< What may go to any parameter, through `*` or `**`.
  std::map<std::size_t, std::string> texts;  ///< The positional ones that are known strings.
  std::map<std::string, std::string> keyword_texts;
};

class Effects {
 public:
  /// Which of an object's special methods an operation may call.
  enum class Use : std::uint8_t { Read, Write };

  explicit Effects(Evaluator& evaluator) : evaluator_(evaluator) {}

  /// Repeats `operations` until they add nothing, and gives the unknown value that stands for their result. They are
  /// made of the functions below, which nothing else may call. What they make unknown is blamed on `cause`.
  Value analyse(const Poison& cause, const std::function<Aliases()>& operations);
  /// The same for code that may raise, which puts the rest of an enclosing `try` in doubt.
  Value assume(const Poison& cause, const std::function<Aliases()>& operations);

  /// The evaluator calls these as it runs, since code that has escaped may then reach more.
  void note_assignment(const Environment& holder, Name name);
  void note_change(const Value& object);
  /// The body of an enum or a named tuple class, whose objects do not lead to it.
  void note_hidden_members(const std::string& class_name, const Aliases& members);
  void note_possible_import_error() { may_fail_import_ = true; }

  // effects.cpp: variables and objects.
  /// Any of these values, anything in them, or something new that holds some of that.
  Aliases loosened(const Aliases& aliases);
  /// The objects that an operation on such a value may work on. Escaped code that asks comes to depend on them.
  Values candidates(const Aliases& aliases);
  Aliases read(Environment& env, Name name);
  void bind(Environment& env, Name name, const Aliases& value);
  /// Any name of the scope may have been bound to this, as by a star import.
  void forget_names(Environment& env, const Aliases& value);
  void escape(const Aliases& value);
  /// The object itself may have been changed in any way, but not what it holds.
  void change(const Aliases& object);
  void lose_modules();
  /// Unknown code may have imported any of the user's modules but the first.
  void lose_imports();

  // effects_of_operators.cpp
  /// Calls the special methods of the operands and of what they hold, and uses up iterators. Gives what those return.
  Aliases operate(const Aliases& operands, Use use = Use::Read);
  /// Arithmetic, whose result may share the items of lists, but no memory of arrays.
  Aliases combine(const Aliases& operands);
  Aliases items(const Aliases& container);
  /// `scalars` is the number of indices if each is a number or a string, and otherwise 0.
  Aliases subscript(const Aliases& container, const Aliases& index, std::size_t scalars);
  Aliases attribute(const Aliases& object, Name name);
  /// `target op= operand`.
  Aliases update(const Aliases& target, const Aliases& operand);
  void store_item(const Aliases& container, const Aliases& index, const Aliases& value);
  void store_attribute(const Aliases& object, Name name, const Aliases& value);
  /// `with manager`: gives what `as` binds.
  Aliases manage(const Aliases& manager);

  // effects_of_calls.cpp. `env` is where the call is written.
  Aliases call(const Env& env, const Aliases& callee, const PossibleArguments& arguments);
  Aliases call_method(const Env& env, const Aliases& object, Name name, const PossibleArguments& arguments);
  /// The one function that stands for all that this definition makes in this scope.
  Value function_for(const Env& env, const ast::Function& definition);
  /// Likewise the variables of a function, a class body or a comprehension.
  Env scope_for(const Env& parent, const std::shared_ptr<const ast::Tree>& tree, const ast::Node& node,
                const ast::Names* names);
  Aliases generator_for(const Env& scope, const ast::Comprehension& node);
  Aliases import(const std::string& dotted);

 private:
  using Key = std::pair<const void*, const void*>;

  void settle(const std::function<Aliases()>& operations, Aliases& result);
  /// False if this round has been there.
  bool first_visit(const void* purpose, const void* object);
  void lose_variables_once(Environment& env, const Aliases& left_behind);
  void make_errors_strict();
  void escape_code(const Value& value);
  void spoil(const Value& value);
  /// Unknown code has had the scope, and may have bound any name to `left_behind`, which is one thing of a library.
  void lose_variables(Environment& env, const Aliases& left_behind);
  Value unknown(const Aliases& aliases, std::string way_out = {});
  Aliases hidden_members(const Value& value);

  Aliases advance(const Value& iterator);
  Aliases items_of_object(const Value& value);
  Aliases attribute_of_object(const Value& value, Name name);
  Aliases attribute_of_function(const Value& function, Name name);
  Aliases attribute_of_class(const Value& value, Name name);
  Aliases described(const Value& member, const Value& owner);
  Aliases call_special(const Value& owner, Name name, const Aliases& operands);
  Aliases method_for(const Value& function, const Value& self);

  Aliases call_object(const Env& env, const Value& callee, const PossibleArguments& arguments);
  Aliases call_unknown(const PossibleArguments& arguments);
  Aliases call_listed(const Env& env, Conduct conduct, const Aliases& self, const PossibleArguments& arguments);
  Aliases call_library(const Env& env, const std::string& path, const PossibleArguments& arguments);
  std::optional<Aliases> call_reflective(const Env& env, const std::string& path, const PossibleArguments& arguments);
  Aliases execute_text(const Env& env, bool is_statement, const PossibleArguments& arguments);
  /// Has the body of a function or a module walked in this round, or whenever need be if it has escaped.
  void follow(const Environment* scope, const std::function<void()>& walk);
  Aliases enter(const Value& callee, const PossibleArguments& arguments);
  Aliases instantiate(const Value& type, const PossibleArguments& arguments);

  Evaluator& evaluator_;

  // Of the analysis in progress.
  std::shared_ptr<Poison> cause_;
  std::set<std::shared_ptr<Object>> made_;
  std::set<Key> visited_;
  std::vector<std::function<void()>> postponed_;
  int depth_ = 0;
  bool has_grown_ = false;
  bool may_fail_import_ = false;

  EscapedCode escaped_;
  std::set<std::shared_ptr<Object>> escaped_objects_;
  std::map<Key, Value> stand_ins_;
  std::map<Key, Env> scopes_;
  std::map<std::string, Aliases> hidden_;
  std::map<std::shared_ptr<Object>, Aliases> items_of_iterators_;
  std::int64_t steps_ = 0;
};

/// Unknown code is taken not to bind a name such as `np`, `cuda` or `float32` to something else.
bool keeps_its_meaning(Name name, const Value& value);
/// Whether an unknown member of a class may be a method or a property that a decorator has made.
bool may_be_descriptor(const Aliases& member);
/// What the name may mean at this moment.
Aliases read_aliases(Environment& env, Name name);

/// What `run` gives. If it gives up, or if it may never be reached, `fallback` takes its place, and gives what the
/// result might be.
Value attempt(Evaluator& evaluator, Span span, Callback<Value()> run, Callback<Aliases(Effects&)> fallback);

}  // namespace kukri::eval
