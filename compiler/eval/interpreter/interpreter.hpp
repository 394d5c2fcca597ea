// The evaluator's walk over the tree. An operation that cannot be done throws Unknown. The walk catches that at once,
// has Effects make unknown what the operation might have changed, and goes on with an unknown value. Only Raised, for
// what certainly raises in Python, passes through expressions and statements.
#pragma once

#include "compiler/eval/interpreter/evaluator.hpp"
#include "compiler/eval/python/library.hpp"

namespace kukri::eval {

using Env = std::shared_ptr<Environment>;

/// A function that is only borrowed for a call. Unlike a copy of it, this takes no memory from the heap.
template <class Signature>
struct Callback : std::function<Signature> {
  template <class Function>
  Callback(const Function& function) : std::function<Signature>(std::cref(function)) {}
};

// expressions.cpp
Value evaluate(const Env& env, const ast::Node& node);
/// An annotation is not evaluated, so a call in it is skipped. `node` may be null.
void skip_annotation(const Env& env, const ast::Node* node);
/// Adds what the words in it stand for now, so that it can be evaluated later as Python would have here.
void note_annotation(const Env& env, const ast::Node* node, values::Bindings& names);
/// The truth of an expression, as a bool or a poison.
Value evaluate_condition(const Env& env, const ast::Node& node);
Value read_attribute(const Env& env, Span span, const Value& object, Name name);
Value read_item(const Env& env, Span span, const Value& container, const Value& index);
/// The items as a tuple, or a poison that stands for any one of them.
Value spread(const Env& env, Span span, const Value& iterable);
/// Runs `step`. Whatever goes wrong comes out as an Unknown with an origin: `span`, if nothing nearer gave one.
void locating_failures(Span span, const Callback<void()>& step);

// comprehensions.cpp
/// The loops of a comprehension, which can stop at each item.
struct Clauses final : Object {
  Clauses(Env env, const ast::Comprehension& node) : env(std::move(env)), node(&node) {}
  std::string describe() const override { return "a comprehension"; }
  /// The variable that holds a clause's iterator, where Effects can find it.
  static Name iterator_name(std::size_t clause) { return Name("." + std::to_string(clause)); }

  Env env;
  const ast::Comprehension* node;
  Values open;
};
Value evaluate_comprehension(const Env& env, const ast::Comprehension& node);

// calls.cpp
Value evaluate_call(const Env& env, const ast::Call& node);
/// Gives up where a library's function does. A function of the user's gives an unknown value instead.
Value call(const Value& callee, const CallArguments& arguments);
Value call_or_assume(const Env& env, Span span, const Value& callee, const CallArguments& arguments);
Value make_function(const Env& env, const ast::Function& definition);
Value function_without_defaults(const Env& env, const ast::Function& definition);
/// The scope that a function defined in `env` sees, which is never a class's.
Env closure_scope(Env env);
Name first_parameter(const ast::Function& definition);

// statements.cpp
struct Outcome {
  /// InDoubt is for skipped code that may have jumped. Its value is a poison, for what may have been returned.
  enum class Kind : std::uint8_t { Next, Break, Continue, Return, InDoubt } kind = Kind::Next;
  Value value;
  bool may_return = false;
  bool may_leave_loop = false;
};
Outcome execute(const Env& env, const ast::Nodes& body);
/// Where the binding may never be reached, the name becomes unknown.
void bind_name(const Env& env, Name name, const Value& value);
void assign(const Env& env, const ast::Node& target, const Value& value);
void assign_attribute(const Value& object, Name name, const Value& value);

// handlers.cpp
Outcome run_try(const Env& env, const ast::Try& node);
Outcome run_with(const Env& env, const ast::With& node);

// imports.cpp
void execute_import(const Env& env, const ast::Import& node);
Value import_module(Evaluator& evaluator, const std::string& dotted, Span where);
/// The module after `from`. Empty for a relative import that leads out of every package.
std::string absolute_name(const Environment& module, const ast::Import& node);
/// Whether a library certainly has this module or member.
bool import_is_certain(const std::string& dotted);
bool is_file_module(const Value& value);
/// The globals of a module that was imported from a file or from memory.
Environment& environment_of(const Value& module);

// wrappers.cpp
/// `decorators` are the values of `nodes`.
Value apply_decorators(const Env& env, const ast::Nodes& nodes, const Values& decorators, Value value);
/// Notes that `result`, which is unknown, stands for `function` under a wrapper that could not be evaluated.
void note_hidden(Evaluator& evaluator, const Value& result, const Value& function, Span wrapper);
Value jit_module(const Env& caller, CallArguments arguments);

}  // namespace kukri::eval
