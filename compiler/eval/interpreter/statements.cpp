#include <algorithm>
#include <ranges>

#include "compiler/eval/effects/skipping.hpp"
#include "compiler/eval/interpreter/budget.hpp"
#include "compiler/eval/interpreter/decorated.hpp"
#include "compiler/eval/numba/ufunc.hpp"
#include "compiler/eval/numpy/arrays.hpp"
#include "compiler/eval/python/classes.hpp"
#include "compiler/eval/python/exceptions.hpp"
#include "compiler/eval/python/iterators.hpp"
#include "compiler/eval/python/operators.hpp"
#include "compiler/values/special_methods.hpp"

namespace kukri::eval {

using ast::Kind;
using ast::Node;

namespace {

void unpack(const Env& env, const ast::Sequence& node, const Value& value) {
  const ast::Nodes& targets = node.items;
  const auto star = std::ranges::find(targets, Kind::Starred, &Node::kind);
  Values items;
  const auto run = [&] {
    items = items_of(value);
    if (star != targets.end() && items.size() + 1 >= targets.size()) {
      const auto first = items.begin() + (star - targets.begin());
      const auto last = items.end() - (targets.end() - star - 1);
      const Value rest = make<List>(Values(first, last));
      items.insert(items.erase(first, last), rest);
    }
    // Python would have left the rest in an iterator.
    if (items.size() > targets.size() && value.is<Iterator>()) give_up("there are too many values to unpack");
    if (items.size() != targets.size())
      raise_error("ValueError", "{} values cannot be unpacked into {} targets", items.size(), targets.size());
    return Value();
  };
  const Value failure = attempt(env->evaluator, node.span, run, [&](Effects& effects) {
    const Aliases each = effects.items(aliases_of(value));
    return star != targets.end() ? effects.loosened(each) : each;
  });
  for (std::size_t i = 0; i < targets.size(); ++i) assign(env, *targets[i], failure.is<Poison>() ? failure : items[i]);
}

void write_attribute(const Env& env, Span span, const Value& object, Name name, const Value& value) {
  const auto run = [&] {
    assign_attribute(env->evaluator.changing(object), name, value);
    return Value();
  };
  attempt(env->evaluator, span, run, [&](Effects& effects) {
    effects.store_attribute(aliases_of(object), name, aliases_of(value));
    return Aliases();
  });
}

void write_item(const Env& env, Span span, const Value& container, const Value& index, const Value& value) {
  const auto run = [&] {
    store(env->evaluator.changing(container), index, value);
    return Value();
  };
  attempt(env->evaluator, span, run, [&](Effects& effects) {
    effects.store_item(aliases_of(container), aliases_of(index), aliases_of(value));
    return Aliases();
  });
}

void define(const Env& env, Name name, const ast::Nodes& decorators, const std::function<Value()>& make_value) {
  Values wrappers;
  for (const Node* decorator : decorators) wrappers.push_back(evaluate(env, *decorator));
  bind_name(env, name, apply_decorators(env, decorators, wrappers, make_value()));
}

Outcome run_if(const Env& env, const ast::If& node) {
  const Value test = evaluate_condition(env, *node.test);
  if (test.is<bool>()) return execute(env, *test.as<bool>() ? node.body : node.orelse);
  return skip(env, *test.poison(), {}, [&](Skipper& skipper) {
    skipper.run(node.body);
    skipper.run(node.orelse);
  });
}

Outcome run_loop(const Env& env, const ast::Loop& loop) {
  const bool is_for = loop.target != nullptr;
  Value items = is_for ? evaluate(env, *loop.subject) : Value();
  std::optional<Value> item;
  const auto advance = [&] {
    spend(1);
    items = iterator_over(items);
    item = next_of(items);
    return item.has_value();
  };
  const auto skip_the_rest = [&](const Value& cause, const Outcome& before) {
    return skip(env, *cause.poison(), before, [&](Skipper& skipper) { skipper.run_loop(loop, aliases_of(items)); });
  };
  while (true) {
    const Value goes_on = is_for
                              ? attempt(env->evaluator, loop.subject->span, advance, [](Effects&) { return Aliases(); })
                              : evaluate_condition(env, *loop.subject);
    if (goes_on.is<Poison>()) return skip_the_rest(goes_on, {});
    if (!*goes_on.as<bool>()) return execute(env, loop.orelse);
    if (item) assign(env, *loop.target, *item);
    Outcome outcome = execute(env, loop.body);
    outcome.may_leave_loop = false;
    if (outcome.kind == Outcome::Kind::InDoubt) return skip_the_rest(outcome.value, outcome);
    if (outcome.kind == Outcome::Kind::Return) return outcome;
    if (outcome.kind == Outcome::Kind::Break) return {};
  }
}

/// `old op= operand`, which changes a list, a dict or an array in place.
Value updated(ast::BinaryOp op, const Value& old, const Value& operand) {
  if (old.is<List>() && op == ast::BinaryOp::Add) {
    call(python_method(old, Name("extend")).value_or(Value()), {{operand}, {}});
    return old;
  }
  if (old.is<Dict>() && !operand.is<Dict>()) give_up("the evaluator updates a dict in place only with a dict");
  Value result = binary(op, old, operand);
  if (old.is<Array>()) {
    const Type element = old.as<Array>()->description().element;
    if (element.is_number() && !casts_within_kind(natural_type(result), element))
      give_up("NumPy does not store this {} result into {}", name_of(natural_type(result)), old.describe());
    store(old, Ellipsis{}, result);
  } else if (old.is<List>() && result.is<List>()) {
    spend(std::ssize(result.as<List>()->items) / 4);
    old.as<List>()->items = result.as<List>()->items;
  } else if (old.is<Dict>() && result.is<Dict>()) {
    old.as<Dict>()->entries = result.as<Dict>()->entries;
  } else if (old.is<List>()) {
    give_up("the evaluator does not multiply a list in place by {}", operand.describe());
  } else {
    return result;
  }
  return old;
}

/// The target's object and index are evaluated once.
void augment(const Env& env, const ast::BinOp& node) {
  const Node& target = *node.left;
  const auto with_operand = [&](const Value& old) {
    const Value operand = evaluate(env, *node.right);
    return attempt(
        env->evaluator, node.span,
        [&] {
          const std::optional<Value> own = call_special(old, left_methods(node.op).back(), {operand});
          return own ? *own : updated(node.op, env->evaluator.changing(old), operand);
        },
        [&](Effects& effects) { return effects.update(aliases_of(old), aliases_of(operand)); });
  };
  if (target.kind == Kind::Subscript) {
    const Value container = evaluate(env, *target.as<ast::Subscript>().value);
    const Value index = evaluate(env, *target.as<ast::Subscript>().index);
    write_item(env, target.span, container, index, with_operand(read_item(env, target.span, container, index)));
  } else if (target.kind == Kind::Attribute) {
    const Value object = evaluate(env, *target.as<ast::Attribute>().value);
    const Name name = attribute_name(*env, target.as<ast::Attribute>());
    write_attribute(env, target.span, object, name, with_operand(read_attribute(env, target.span, object, name)));
  } else {
    assign(env, target, with_operand(evaluate(env, target)));
  }
}

Outcome run_assert(const Env& env, const ast::Assert& node) {
  const Value test = evaluate_condition(env, *node.test);
  // If it fails, either the program ends or a handler waits, and then everything is in doubt.
  if (test.is<Poison>() && env->evaluator.guards.doubt)
    return skip(env, *test.poison(), {}, [&](Skipper& skipper) { skipper.run(node); });
  if (test.is<Poison>() || *test.as<bool>()) return {};
  const Values message = node.message != nullptr ? Values{evaluate(env, *node.message)} : Values();
  raise_value(make<ExceptionValue>(builtin("AssertionError"), message));
}

[[noreturn]] void run_raise(const Env& env, const ast::Raise& node) {
  const Values& handling = env->evaluator.handling;
  if (node.exception == nullptr) raise_value(handling.empty() ? Value() : handling.back());
  Value exception = evaluate(env, *node.exception);
  if (exception.is<ExceptionClass>()) exception = call_or_assume(env, node.span, exception, {});
  if (node.cause != nullptr) evaluate(env, *node.cause);
  raise_value(exception);
}

Outcome run(const Env& env, const Node& node) {
  switch (node.kind) {
    case Kind::Pass:
    case Kind::Global:
    case Kind::Nonlocal: break;
    case Kind::Assert: return run_assert(env, node.as<ast::Assert>());
    case Kind::Raise: run_raise(env, node.as<ast::Raise>());
    case Kind::Break: return {Outcome::Kind::Break, {}};
    case Kind::Continue: return {Outcome::Kind::Continue, {}};
    case Kind::Expr: evaluate(env, *node.as<ast::Wrapper>().value); break;
    case Kind::AugAssign: augment(env, node.as<ast::BinOp>()); break;
    case Kind::Import:
    case Kind::ImportFrom: execute_import(env, node.as<ast::Import>()); break;
    case Kind::For:
    case Kind::While: return run_loop(env, node.as<ast::Loop>());
    case Kind::With: return run_with(env, node.as<ast::With>());
    case Kind::Try: return run_try(env, node.as<ast::Try>());
    case Kind::If: return run_if(env, node.as<ast::If>());
    case Kind::Return: {
      const Node* const value = node.as<ast::Wrapper>().value;
      return {Outcome::Kind::Return, value != nullptr ? evaluate(env, *value) : Value()};
    }
    case Kind::Assign: {
      const Value value = evaluate(env, *node.as<ast::Assign>().value);
      for (const Node* target : node.as<ast::Assign>().targets) assign(env, *target, value);
      break;
    }
    case Kind::AnnAssign: {
      const auto& assignment = node.as<ast::AnnAssign>();
      if (assignment.value != nullptr) assign(env, *assignment.target, evaluate(env, *assignment.value));
      skip_annotation(env, assignment.annotation);
      if (env->is_class_body) note_annotation(env, assignment.annotation, env->annotation_names);
      break;
    }
    case Kind::FunctionDef:
    case Kind::AsyncFunctionDef: {
      const auto& definition = node.as<ast::Function>();
      define(env, definition.name, definition.decorators, [&] { return make_function(env, definition); });
      break;
    }
    case Kind::ClassDef: {
      const auto& definition = node.as<ast::Class>();
      define(env, definition.name, definition.decorators, [&] { return make_class(env, definition); });
      break;
    }
    default: give_up("the evaluator does not run {}", phrase_for(node.kind));
  }
  return {};
}

Outcome run_or_skip(const Env& env, const Node& statement) {
  std::shared_ptr<Poison> cause;
  try {
    Outcome outcome;
    locating_failures(statement.span, [&] { outcome = run(env, statement); });
    return outcome;
  } catch (const Raised&) {
    throw;
  } catch (const Unknown& unknown) {
    cause = unknown.poison;
  }
  return skip(env, *cause, {}, [&](Skipper& skipper) { skipper.run(statement); });
}

}  // namespace

void bind_name(const Env& env, Name name, const Value& value) {
  const std::shared_ptr<Poison> doubt = env->evaluator.guards.doubt;
  if (!doubt) return env->assign(name, value);
  skip(env, *doubt, {}, [&](Skipper&) { env->evaluator.effects().bind(*env, name, aliases_of(value)); });
}

void assign_attribute(const Value& object, Name name, const Value& value) {
  require_known(object);
  if (object.is<Function>() && name == "__name__") return rename(*object.as<Function>(), value);
  if (call_setter(object, name, value)) return;
  const bool may_be_structural = is_special(name) && !is_file_module(object);
  if (!object.is<Namespace>() || may_be_structural || !object.as<Namespace>()->members->rebind(name, value))
    give_up("the evaluator cannot set the attribute '{}' of {}", name.str(), object.describe());
}

void assign(const Env& env, const Node& target, const Value& value) {
  switch (target.kind) {
    case Kind::Name: return bind_name(env, target.as<ast::Identifier>().name, value);
    case Kind::Starred: return assign(env, *target.as<ast::Wrapper>().value, value);
    case Kind::Attribute: {
      const auto& member = target.as<ast::Attribute>();
      return write_attribute(env, target.span, evaluate(env, *member.value), attribute_name(*env, member), value);
    }
    case Kind::Subscript: {
      const Value container = evaluate(env, *target.as<ast::Subscript>().value);
      return write_item(env, target.span, container, evaluate(env, *target.as<ast::Subscript>().index), value);
    }
    default: return unpack(env, target.as<ast::Sequence>(), value);
  }
}

Outcome execute(const Env& env, const ast::Nodes& body) {
  const bool in_module = &body == &env->tree->body;
  Outcome outcome;
  for (std::size_t i = 0; i < body.size(); ++i) {
    const bool may_have_jumped = outcome.kind == Outcome::Kind::InDoubt;
    if (const std::shared_ptr<Poison> cause = may_have_jumped ? outcome.value.poison() : env->evaluator.guards.doubt)
      return skip(env, *cause, outcome, [&](Skipper& skipper) { skipper.run(std::span(body).subspan(i)); });
    std::optional<Budget> budget;
    if (in_module) budget.emplace(env->evaluator.allowance(body[i]->span));
    outcome = run_or_skip(env, *body[i]);
    if (budget) env->evaluator.steps_spent += budget->spent();
    if (outcome.kind != Outcome::Kind::Next && outcome.kind != Outcome::Kind::InDoubt) break;
  }
  return outcome;
}

}  // namespace kukri::eval
