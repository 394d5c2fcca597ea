#include "compiler/eval/effects/skipping.hpp"

#include <algorithm>
#include <utility>

#include "compiler/eval/interpreter/budget.hpp"
#include "compiler/eval/python/classes.hpp"
#include "compiler/eval/python/iterators.hpp"

namespace kukri::eval {

using ast::Kind;
using ast::Node;

namespace {

bool is_text(const Node& node) {
  return node.kind == Kind::Constant && node.as<ast::Constant>().type == ast::Constant::Type::String;
}

}  // namespace

Aliases Skipper::evaluate_all(const ast::Nodes& nodes) {
  Aliases all;
  for (const Node* node : nodes) {
    if (node != nullptr) all.add(evaluate(*node));
  }
  return all;
}

Aliases Skipper::evaluate_call(const ast::Call& node) {
  const auto* const method = node.callee->kind == Kind::Attribute ? &node.callee->as<ast::Attribute>() : nullptr;
  const Aliases first = evaluate(method != nullptr ? *method->value : *node.callee);
  PossibleArguments arguments;
  for (const Node* argument : node.arguments) {
    if (arguments.spread || argument->kind == Kind::Starred) {
      arguments.spread = arguments.spread.value_or(Aliases()) | evaluate(*argument);
      continue;
    }
    if (is_text(*argument)) arguments.texts[arguments.positional.size()] = argument->as<ast::Constant>().text;
    arguments.positional.push_back(evaluate(*argument));
  }
  for (const auto& [name, value] : node.keywords) {
    if (name) {
      if (is_text(*value)) arguments.keyword_texts[name.str()] = value->as<ast::Constant>().text;
      arguments.keywords.emplace_back(name, evaluate(*value));
    } else {
      const Aliases entries = effects_.items(evaluate(*value));
      arguments.spread = arguments.spread.value_or(Aliases()) | entries;
    }
  }
  if (method == nullptr) return effects_.call(env_, first, arguments);
  return effects_.call_method(env_, first, attribute_name(*env_, *method), arguments);
}

Aliases Skipper::evaluate_comprehension(const ast::Comprehension& node) {
  const Env scope = effects_.scope_for(env_, env_->tree, node, nullptr);
  effects_.bind(*scope, Clauses::iterator_name(0), evaluate(*node.clauses.front().iterable));
  if (node.kind == Kind::GeneratorExp) return effects_.generator_for(scope, node);
  return effects_.loosened(Skipper(effects_, scope).run_clauses(node));
}

Aliases Skipper::run_clauses(const ast::Comprehension& node) {
  for (std::size_t i = 0; i < node.clauses.size(); ++i) {
    const ast::Comprehension::Clause& clause = node.clauses[i];
    const auto open = env_->variables.find(Clauses::iterator_name(i));
    Aliases iterable = open != env_->variables.end() ? aliases_of(open->second) : Aliases();
    if (i > 0) iterable.add(evaluate(*clause.iterable));
    assign(*clause.target, effects_.items(iterable));
    effects_.operate(evaluate_all(clause.conditions));
  }
  return evaluate_all({node.key, node.element});
}

Aliases Skipper::evaluate_subscript(const ast::Subscript& node) {
  const Aliases container = evaluate(*node.value);
  const ast::Nodes indices = node.index->kind == Kind::Tuple ? ast::items_of(*node.index) : ast::Nodes{node.index};
  const Aliases index = evaluate_all(indices);
  return effects_.subscript(container, index, index.is_scalar() ? indices.size() : 0);
}

Aliases Skipper::make_function(const ast::Function& definition) {
  const Value function = effects_.function_for(env_, definition);
  const Env scope = effects_.scope_for(closure_scope(env_), env_->tree, definition, &definition.names);
  for (const ast::Parameter& parameter : definition.parameters) {
    if (parameter.default_value != nullptr) effects_.bind(*scope, parameter.name, evaluate(*parameter.default_value));
    evaluate_all({parameter.annotation});
  }
  evaluate_all({definition.returns});
  return aliases_of(function);
}

Aliases Skipper::evaluate(const Node& node) {
  charge_for_analysis(1);
  switch (node.kind) {
    case Kind::Constant: {
      const ast::Constant::Type type = node.as<ast::Constant>().type;
      return type == ast::Constant::Type::None || type == ast::Constant::Type::Ellipsis ? plain_data() : Aliases();
    }
    case Kind::Name: return effects_.read(*env_, node.as<ast::Identifier>().name);
    case Kind::Tuple:
    case Kind::List:
    case Kind::Set: return effects_.loosened(evaluate_all(node.as<ast::Sequence>().items));
    case Kind::Dict: {
      const auto& dict = node.as<ast::Dict>();
      const Aliases entries = evaluate_all(dict.keys) | evaluate_all(dict.values);
      return effects_.loosened(entries | effects_.operate(entries));
    }
    case Kind::Starred: return effects_.items(evaluate(*node.as<ast::Wrapper>().value));
    case Kind::Slice: {
      const auto& slice = node.as<ast::Slice>();
      return effects_.loosened(evaluate_all({slice.lower, slice.upper, slice.step}));
    }
    case Kind::ListComp:
    case Kind::SetComp:
    case Kind::DictComp:
    case Kind::GeneratorExp: return evaluate_comprehension(node.as<ast::Comprehension>());
    case Kind::BoolOp: {
      Aliases operands = evaluate_all(node.as<ast::BoolOp>().values);
      effects_.operate(operands);
      return operands;
    }
    case Kind::IfExp: {
      const auto& choice = node.as<ast::IfExp>();
      effects_.operate(evaluate(*choice.test));
      return evaluate_all({choice.body, choice.orelse});
    }
    case Kind::Compare: {
      const auto& comparison = node.as<ast::Compare>();
      const Aliases operands = evaluate(*comparison.left) | evaluate_all(comparison.comparators);
      return operands.is_scalar() ? operands : effects_.operate(operands) | plain_data();
    }
    case Kind::BinOp: return effects_.combine(evaluate_all({node.as<ast::BinOp>().left, node.as<ast::BinOp>().right}));
    case Kind::UnaryOp: return effects_.combine(evaluate(*node.as<ast::Unary>().operand));
    case Kind::JoinedStr: evaluate_all(node.as<ast::Sequence>().items); return {};
    // A template keeps its values as they are.
    case Kind::TemplateStr: return effects_.operate(evaluate_all(node.as<ast::Sequence>().items));
    case Kind::Interpolation:
      return evaluate_all({node.as<ast::FormattedValue>().value, node.as<ast::FormattedValue>().format});
    case Kind::FormattedValue:
      effects_.operate(evaluate_all({node.as<ast::FormattedValue>().value, node.as<ast::FormattedValue>().format}));
      return {};
    case Kind::Attribute: {
      const auto& member = node.as<ast::Attribute>();
      return effects_.attribute(evaluate(*member.value), attribute_name(*env_, member));
    }
    case Kind::Subscript: return evaluate_subscript(node.as<ast::Subscript>());
    case Kind::NamedExpr: {
      Aliases value = evaluate(*node.as<ast::NamedExpr>().value);
      effects_.bind(env_->outside_comprehensions(), node.as<ast::NamedExpr>().target->as<ast::Identifier>().name,
                    value);
      return value;
    }
    case Kind::Call: return evaluate_call(node.as<ast::Call>());
    case Kind::Lambda: return make_function(node.as<ast::Function>());
    default:  // `await` and `yield` hand their operand to whoever runs the function.
      effects_.escape(evaluate_all({node.as<ast::Wrapper>().value}));
      return anything();
  }
}

void Skipper::assign(const Node& target, const Aliases& value) {
  switch (target.kind) {
    case Kind::Name: return effects_.bind(*env_, target.as<ast::Identifier>().name, value);
    case Kind::Starred: return assign(*target.as<ast::Wrapper>().value, effects_.loosened(value));
    case Kind::Attribute: {
      const auto& member = target.as<ast::Attribute>();
      return effects_.store_attribute(evaluate(*member.value), attribute_name(*env_, member), value);
    }
    case Kind::Subscript: {
      const Aliases container = evaluate(*target.as<ast::Subscript>().value);
      return effects_.store_item(container, evaluate(*target.as<ast::Subscript>().index), value);
    }
    default: break;
  }
  const Aliases items = effects_.items(value);
  for (const Node* item : target.as<ast::Sequence>().items) assign(*item, items);
}

void Skipper::define(Name name, const ast::Nodes& decorators, Aliases value) {
  for (std::size_t i = decorators.size(); i-- > 0;) {
    PossibleArguments arguments;
    arguments.positional.push_back(value);
    value = effects_.call(env_, evaluate(*decorators[i]), arguments);
  }
  effects_.bind(*env_, name, value);
}

Aliases Skipper::run_class_body(const ast::Class& node) {
  const Env body = effects_.scope_for(env_, env_->tree, node, &node.names);
  Skipper(effects_, body).run(node.body);
  Aliases members;
  for (const auto& variable : body->variables) members.add(aliases_of(variable.second));
  return members;
}

Aliases Skipper::make_class(const ast::Class& node, const Aliases& bases) {
  Aliases parts = bases | run_class_body(node);
  effects_.operate(parts);  // For `__set_name__`.
  for (const auto& keyword : node.keywords) parts.add(evaluate(*keyword.value));
  const auto has_no_hook = [](const Value& base) {
    if (!base.is<Builtin>()) return is_class(base) && !class_declares(base, Name("__init_subclass__"));
    const std::string& path = base.as<Builtin>()->path.str();
    return is_always_installed(path) || leaves_subclasses_alone(path);
  };
  if (!node.keywords.empty() || !std::ranges::all_of(effects_.candidates(bases), has_no_hook)) effects_.escape(parts);
  return effects_.loosened(parts | anything());
}

/// Importing what the name already means changes nothing.
void Skipper::bind_import(Name name, const std::string& dotted, const Aliases& value) {
  const Value old = env_->variables.contains(name) ? env_->variables.at(name) : Value();
  const Value known = library_module(dotted).value_or(Value());
  if (known.is<Builtin>() && old.is_builtin(known.as<Builtin>()->path.str())) return;
  if (known.is<TypeValue>() && old.is<TypeValue>() && known.as<TypeValue>()->type == old.as<TypeValue>()->type &&
      known.as<TypeValue>()->from_numpy == old.as<TypeValue>()->from_numpy)
    return;
  const bool is_module = is_file_module(old) || (old.is<Poison>() && keeps_its_meaning(name, old));
  if (is_module && !aliases_of(old).add(value)) return;
  effects_.bind(*env_, name, value);
}

void Skipper::run_import(const ast::Import& node) {
  if (node.kind == Kind::Import) {
    for (const auto& [path, as] : node.aliases) {
      const Aliases module = effects_.import(path);
      const std::string top = path.substr(0, path.find('.'));
      bind_import(as ? as : Name(top), as ? path : top, as ? module : effects_.import(top));
    }
    return;
  }
  const std::string dotted = absolute_name(env_->module(), node);
  if (dotted.empty()) return effects_.note_possible_import_error();
  const Aliases module = effects_.import(dotted);
  for (const auto& [path, as] : node.aliases) {
    const std::string full = dotted + "." + path;
    if (!import_is_certain(full)) effects_.note_possible_import_error();
    if (path == "*") return effects_.forget_names(*env_, effects_.loosened(module) | anything());
    if (env_->evaluator.has_file(full)) effects_.import(full);
    bind_import(as ? as : Name(path), full, effects_.attribute(module, Name(path)));
  }
}

void Skipper::match(const Node& pattern, const Aliases& subject) {
  const auto& parts = pattern.as<ast::Pattern>();
  effects_.operate(subject | evaluate_all({parts.value}) | evaluate_all(parts.keys));
  if (parts.name) effects_.bind(*env_, parts.name, subject);
  for (const Node* inner : parts.patterns) match(*inner, subject);
  for (const auto& [name, inner] : parts.keywords) match(*inner, subject | effects_.attribute(subject, name));
}

void Skipper::run_loop(const ast::Loop& loop, const Aliases& iterable) {
  if (loop.target != nullptr) {
    assign(*loop.target, effects_.items(iterable));
  } else {
    effects_.operate(iterable | evaluate(*loop.subject));
  }
  const bool may_leave_outer = may_leave_loop;
  run(loop.body);
  may_leave_loop = may_leave_outer;
  run(loop.orelse);
}

void Skipper::run_handlers(const ast::Try& node) {
  for (const ast::Try::Handler& handler : node.handlers) {
    evaluate_all({handler.type});
    // What an exception holds has escaped.
    if (handler.name) effects_.bind(*env_, handler.name, anything());
    run(handler.body);
  }
}

void Skipper::run(std::span<const Node* const> body) {
  for (const Node* statement : body) run(*statement);
}

void Skipper::run(const Node& statement) {
  charge_for_analysis(1);
  switch (statement.kind) {
    case Kind::Break:
    case Kind::Continue: may_leave_loop = true; break;
    case Kind::Return:
      may_return = true;
      returned.add(evaluate_all({statement.as<ast::Wrapper>().value}));
      break;
    case Kind::Expr: evaluate(*statement.as<ast::Wrapper>().value); break;
    case Kind::Assign: {
      const Aliases value = evaluate(*statement.as<ast::Assign>().value);
      for (const Node* target : statement.as<ast::Assign>().targets) assign(*target, value);
      break;
    }
    case Kind::AnnAssign: {
      const auto& assignment = statement.as<ast::AnnAssign>();
      if (assignment.value != nullptr) assign(*assignment.target, evaluate(*assignment.value));
      evaluate(*assignment.annotation);
      break;
    }
    case Kind::AugAssign: {
      const auto& update = statement.as<ast::BinOp>();
      const Aliases old = evaluate(*update.left);
      assign(*update.left, effects_.update(old, evaluate(*update.right)));
      break;
    }
    case Kind::Delete:
      for (const Node* target : statement.as<ast::Sequence>().items) assign(*target, {});
      break;
    case Kind::TypeAlias: assign(*statement.as<ast::TypeAlias>().target, anything()); break;
    case Kind::Assert:
      effects_.operate(evaluate_all({statement.as<ast::Assert>().test, statement.as<ast::Assert>().message}));
      break;
    case Kind::Raise:
      effects_.note_possible_import_error();
      effects_.escape(evaluate_all({statement.as<ast::Raise>().exception, statement.as<ast::Raise>().cause}));
      break;
    case Kind::If:
      effects_.operate(evaluate(*statement.as<ast::If>().test));
      run(statement.as<ast::If>().body);
      run(statement.as<ast::If>().orelse);
      break;
    case Kind::For:
    case Kind::AsyncFor: run_loop(statement.as<ast::Loop>(), evaluate(*statement.as<ast::Loop>().subject)); break;
    case Kind::While: run_loop(statement.as<ast::Loop>(), {}); break;
    case Kind::With:
    case Kind::AsyncWith:
      for (const auto& [manager, target] : statement.as<ast::With>().items) {
        const Aliases value = evaluate(*manager);
        if (statement.kind == Kind::AsyncWith) effects_.escape(value);
        const Aliases entered = effects_.manage(value);
        if (target != nullptr) assign(*target, entered);
      }
      run(statement.as<ast::With>().body);
      break;
    case Kind::Try:
    case Kind::TryStar:
      run(statement.as<ast::Try>().body);
      run_handlers(statement.as<ast::Try>());
      run(statement.as<ast::Try>().orelse);
      run(statement.as<ast::Try>().finally);
      break;
    case Kind::Match: {
      const Aliases subject = evaluate(*statement.as<ast::Match>().subject);
      const Aliases parts = effects_.loosened(subject | effects_.operate(subject));
      for (const ast::Match::Case& each : statement.as<ast::Match>().cases) {
        match(*each.pattern, parts);
        effects_.operate(evaluate_all({each.guard}));
        run(each.body);
      }
      break;
    }
    case Kind::Import:
    case Kind::ImportFrom: run_import(statement.as<ast::Import>()); break;
    case Kind::FunctionDef:
    case Kind::AsyncFunctionDef: {
      const auto& definition = statement.as<ast::Function>();
      define(definition.name, definition.decorators, make_function(definition));
      break;
    }
    case Kind::ClassDef: {
      const auto& definition = statement.as<ast::Class>();
      define(definition.name, definition.decorators, make_class(definition, evaluate_all(definition.bases)));
      break;
    }
    default: break;  // `pass`, `global` and `nonlocal`.
  }
}

Outcome skip(const Env& env, const Poison& cause, const Outcome& before, const std::function<void(Skipper&)>& walk) {
  Effects& effects = env->evaluator.effects();
  Skipper skipper(effects, env);
  skipper.may_return = before.kind == Outcome::Kind::Return || before.may_return;
  skipper.may_leave_loop =
      before.kind == Outcome::Kind::Break || before.kind == Outcome::Kind::Continue || before.may_leave_loop;
  const Value returned = effects.assume(cause, [&] {
    walk(skipper);
    return skipper.returned | (before.value.is<None>() ? Aliases() : aliases_of(before.value));
  });
  if (!skipper.may_return && !skipper.may_leave_loop) return {};
  return {Outcome::Kind::InDoubt, returned, skipper.may_return, skipper.may_leave_loop};
}

}  // namespace kukri::eval
