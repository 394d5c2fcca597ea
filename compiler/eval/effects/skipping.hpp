// Walks code that may or may not run, any number of times, and hands each of its operations to Effects.
#pragma once

#include "compiler/eval/effects/effects.hpp"

namespace kukri::eval {

class Skipper {
 public:
  Skipper(Effects& effects, Env env) : effects_(effects), env_(std::move(env)) {}

  Aliases evaluate(const ast::Node& node);
  void assign(const ast::Node& target, const Aliases& value);
  void run(const ast::Node& statement);
  void run(std::span<const ast::Node* const> body);
  /// A loop whose iterable has been evaluated.
  void run_loop(const ast::Loop& loop, const Aliases& iterable);
  void run_handlers(const ast::Try& node);
  /// In a comprehension's own scope. Gives its items.
  Aliases run_clauses(const ast::Comprehension& node);
  /// Gives what the body binds.
  Aliases run_class_body(const ast::Class& node);
  /// Makes a class of these bases, and gives it undecorated.
  Aliases make_class(const ast::Class& node, const Aliases& bases);

  Aliases returned;
  bool may_return = false;
  bool may_leave_loop = false;  ///< By `break` or `continue`, of a loop around the code.

 private:
  Aliases evaluate_all(const ast::Nodes& nodes);
  Aliases evaluate_call(const ast::Call& node);
  Aliases evaluate_comprehension(const ast::Comprehension& node);
  Aliases evaluate_subscript(const ast::Subscript& node);
  Aliases make_function(const ast::Function& definition);
  void define(Name name, const ast::Nodes& decorators, Aliases value);
  void run_import(const ast::Import& node);
  void bind_import(Name name, const std::string& dotted, const Aliases& value);
  void match(const ast::Node& pattern, const Aliases& subject);

  Effects& effects_;
  Env env_;
};

/// Skips code in a statement, which ends in doubt if that code may jump. `before` is how what came before it ended.
Outcome skip(const Env& env, const Poison& cause, const Outcome& before, const std::function<void(Skipper&)>& walk);

}  // namespace kukri::eval
