// Defining and calling functions at compile time: factories, decorators and helpers.
#include <utility>

#include "compiler/eval/effects/effects.hpp"
#include "compiler/eval/interpreter/budget.hpp"
#include "compiler/eval/interpreter/decorated.hpp"
#include "compiler/eval/python/classes.hpp"
#include "compiler/eval/python/exceptions.hpp"
#include "compiler/eval/python/iterators.hpp"
#include "compiler/eval/python/operators.hpp"
#include "compiler/source/limits.hpp"

namespace kukri::eval {
namespace {

void bind_parameters(Environment& env, const Function& function, const CallArguments& arguments) {
  std::vector<Name> keywords;
  Values all = arguments.positional;
  for (const auto& [name, value] : arguments.keywords) {
    keywords.push_back(name);
    all.push_back(value);
  }
  const auto bound = bind_arguments(*function.definition, arguments.positional.size(), keywords);
  if (const std::string* const fault = std::get_if<std::string>(&bound)) raise_error("TypeError", "{}", *fault);
  for (std::size_t i = 0; i < function.parameter_count(); ++i) {
    const ast::Parameter& parameter = function.definition->parameters[i];
    const std::vector<std::size_t>& taken = std::get<0>(bound)[i].arguments;
    Value value = taken.empty() ? function.defaults[i].value_or(Value()) : all[taken.front()];
    if (parameter.kind == ast::Parameter::Kind::Star) {
      value = make<Tuple>(Values());
      for (const std::size_t index : taken) value.as<Tuple>()->items.push_back(all[index]);
    } else if (parameter.kind == ast::Parameter::Kind::DoubleStar) {
      value = make<Dict>();
      for (const std::size_t index : taken)
        store(value, make<String>(keywords[index - arguments.positional.size()].str()), all[index]);
    }
    env.put(parameter.name, value);
  }
}

Value run_function(const Function& function, const CallArguments& arguments) {
  const Env closure = closure_of(function);
  const ast::Function& definition = *function.definition;
  if (definition.names.yields || definition.kind == ast::Kind::AsyncFunctionDef)
    give_up("the evaluator does not run generators or coroutines");
  Evaluator& evaluator = closure->evaluator;
  if (evaluator.call_depth >= limits::kEvaluatorCallDepth && !evaluator.too_deep) {
    evaluator.too_deep = std::make_shared<Poison>(
        Place(), fmt::format("calls are nested past the evaluator's limit of {}", limits::kEvaluatorCallDepth));
  }
  if (evaluator.too_deep) throw Unknown(evaluator.too_deep);
  spend(1);
  weigh(800);
  const Env env = evaluator.new_environment(function.tree, &definition.names, closure);
  env->self = first_parameter(definition);
  bind_parameters(*env, function, arguments);
  evaluator.functions_run.insert(&definition);
  ++evaluator.call_depth;
  try {
    const Outcome outcome = execute(env, definition.body);
    --evaluator.call_depth;
    return outcome.value;
  } catch (const Raised&) {
    if (--evaluator.call_depth == 0) evaluator.too_deep = nullptr;
    throw;
  }
}

Value call_function(const Value& callee, const CallArguments& arguments) {
  const Function& function = *callee.as<Function>();
  const Env closure = closure_of(function);
  if (!closure || function.role != Role::Plain)
    give_up("the evaluator does not run compiled functions such as '{}'", function.name());
  const auto run = [&] {
    require_known(callee);
    return remembering(function, arguments, [&] { return run_function(function, arguments); });
  };
  const auto fallback = [&](Effects& effects) {
    return effects.call(nullptr, aliases_of(callee), PossibleArguments::of(arguments));
  };
  Evaluator& evaluator = closure->evaluator;
  Value result = attempt(evaluator, function.definition->name_span, run, fallback);
  if (evaluator.call_depth > 0 || !evaluator.too_deep) return result;
  // The recursion may have no end, and then Python returns from none of these calls.
  Effects& effects = evaluator.effects();
  return effects.assume(*std::exchange(evaluator.too_deep, nullptr),
                        [&] { return fallback(effects) | aliases_of(result); });
}

/// The functions that need to know where they are called, or that belong to a module which is otherwise unknown.
std::optional<Value> call_in_place(const Env& env, Span span, const Value& callee, const CallArguments& arguments) {
  const bool is_bare = arguments.positional.empty() && arguments.keywords.empty();
  if (callee.is_builtin("super") && is_bare) return super_of(env);
  if (callee.is_builtin("globals") && is_bare) return env->module().as_dict();
  if (callee.is_builtin("cuda.jit_module")) return jit_module(env, arguments);
  const Aliases* const aliases = callee.is<Poison>() ? callee.as<Poison>()->aliases.get() : nullptr;
  if (aliases == nullptr || !aliases->is_imported || !arguments.keywords.empty()) return std::nullopt;
  if (aliases->sole_path() == "contextlib.suppress") return make<Suppressor>(make<Tuple>(arguments.positional));
  const String* const name = arguments.positional.size() == 1 ? arguments.positional.front().as<String>() : nullptr;
  if (aliases->sole_path() != "importlib.import_module" || name == nullptr || name->text.starts_with('.'))
    return std::nullopt;
  return import_module(env->evaluator, name->text, span);
}

/// A call's arguments, of which some may be an unknown number.
struct GivenArguments {
  void add(const Env& env, const ast::Node& node) {
    const bool is_starred = node.kind == ast::Kind::Starred;
    const Value value = is_starred ? spread(env, node.span, evaluate(env, *node.as<ast::Wrapper>().value))
                                   : make<Tuple>(Values{evaluate(env, node)});
    const Values items = value.is<Tuple>() ? value.as<Tuple>()->items : Values{value};
    if (value.is<Poison>() && !failure) failure = value.poison();
    std::ranges::copy(items, std::back_inserter(failure ? unplaced : known.positional));
  }

  void add(const Env& env, const ast::Keyword& keyword) {
    const Value value = evaluate(env, *keyword.value);
    if (keyword.name) {
      known.keywords.emplace_back(keyword.name, value);
      return;
    }
    const auto run = [&] {
      require_known(value);
      if (!value.is<Dict>()) give_up("the evaluator spreads only a dict as keywords, not {}", value.describe());
      spend(std::ssize(value.as<Dict>()->entries));
      for (const auto& [key, item] : value.as<Dict>()->entries) {
        if (!key.is<String>()) raise_error("TypeError", "keywords must be strings");
        known.keywords.emplace_back(Name(key.as<String>()->text), item);
      }
      return Value();
    };
    const Value result = attempt(env->evaluator, keyword.value->span, run,
                                 [&](Effects& effects) { return effects.items(aliases_of(value)); });
    if (!result.is<Poison>()) return;
    if (!failure) failure = result.poison();
    unplaced.push_back(result);
  }

  PossibleArguments possible() const {
    PossibleArguments all = PossibleArguments::of(known);
    if (failure) all.spread = aliases_of(unplaced);
    return all;
  }

  CallArguments known;
  Values unplaced;
  std::shared_ptr<Poison> failure;
};

Value run_call(const Env& env, Span span, const Value& callee, const CallArguments& arguments) {
  require_room(arguments.positional.size());
  spend(std::ssize(arguments.positional) / 4);
  if (const std::optional<Value> result = call_in_place(env, span, callee, arguments)) return *result;
  // It may come to hold itself, as through a method that `getattr` gives.
  if (callee.is<Builtin>() && !arguments.positional.empty())
    env->evaluator.changing_quietly(arguments.positional.front());
  if ((callee.is_builtin("setattr") || callee.is_builtin("object.__setattr__")) && !arguments.positional.empty())
    env->evaluator.changing(arguments.positional.front());
  if (callee.is_builtin("getattr") && env->evaluator.guards.of_anything > 0)
    require_present(arguments.require(0), Name(str_of(arguments.require(1))));
  if (callee.is<Native>()) env->evaluator.effects().note_change(callee);
  Value result = call(without_staticmethod(callee), arguments);
  return result.is<Iterator>() ? env->evaluator.changing_quietly(result) : result;
}

}  // namespace

Env closure_scope(Env env) {
  while (env->is_class_body) env = env->parent;
  return env;
}

Name first_parameter(const ast::Function& definition) {
  return definition.parameters.empty() ? Name() : definition.parameters.front().name;
}

Value function_without_defaults(const Env& env, const ast::Function& definition) {
  Function function;
  function.tree = env->tree;
  function.definition = &definition;
  function.scope = closure_scope(env);
  function.defaults.resize(definition.parameters.size());
  return make<Function>(std::move(function));
}

Value make_function(const Env& env, const ast::Function& definition) {
  constexpr int kStepsOfFunction = 8;  // It takes as much memory as that many items.
  charge(kStepsOfFunction + std::ssize(definition.parameters));
  Value function = function_without_defaults(env, definition);
  for (std::size_t i = 0; i < definition.parameters.size(); ++i) {
    if (const ast::Node* const value = definition.parameters[i].default_value)
      function.as<Function>()->defaults[i] = evaluate(env, *value);
    skip_annotation(env, definition.parameters[i].annotation);
    note_annotation(env, definition.parameters[i].annotation, function.as<Function>()->annotation_names);
  }
  skip_annotation(env, definition.returns);
  return function;
}

Value call(const Value& callee, const CallArguments& arguments) {
  if (callee.is<Function>()) return call_function(callee, arguments);
  if (const std::optional<Value> result = call_class(callee, arguments)) return *result;
  if (!is_exception_class(callee)) return call_library(callee, arguments);
  arguments.allow(SIZE_MAX);
  if (callee.is<ExceptionClass>() && callee.as<ExceptionClass>()->has_methods)
    give_up("the evaluator does not run the methods of {}", callee.describe());
  return make<ExceptionValue>(callee, arguments.positional);
}

Value call_or_assume(const Env& env, Span span, const Value& callee, const CallArguments& arguments) {
  return attempt(
      env->evaluator, span, [&] { return run_call(env, span, callee, arguments); },
      [&](Effects& effects) { return effects.call(env, aliases_of(callee), PossibleArguments::of(arguments)); });
}

Value evaluate_call(const Env& env, const ast::Call& node) {
  const auto* const method = node.callee->kind == ast::Kind::Attribute ? &node.callee->as<ast::Attribute>() : nullptr;
  const Name name = method != nullptr ? attribute_name(*env, *method) : Name();
  const Value object = evaluate(env, method != nullptr ? *method->value : *node.callee);
  const Value callee = method != nullptr ? read_attribute(env, method->span, object, name) : object;
  GivenArguments arguments;
  for (const ast::Node* argument : node.arguments) arguments.add(env, *argument);
  for (const ast::Keyword& keyword : node.keywords) arguments.add(env, keyword);
  if (callee.is_builtin("numba.overload") && !node.arguments.empty() &&
      node.arguments.front()->kind == ast::Kind::Name) {
    // The function's own body is a stub, which a kernel must not take for the implementation.
    const Name stub = node.arguments.front()->as<ast::Identifier>().name;
    const Poison cause(Place(node.span), "it has overloads, which only the Python package can choose among",
                       "branch on isinstance() in one function instead");
    bind_name(env, stub, env->evaluator.effects().analyse(cause, [&] { return read_aliases(*env, stub); }));
  }
  Effects& effects = env->evaluator.effects();
  const auto fallback = [&](Effects&) {
    // The name of a method of a list or an array says whether it changes its object.
    const bool is_of_data =
        method != nullptr && !object.is<Namespace>() && (callee.is<Poison>() || callee.is<Native>());
    return is_of_data ? effects.call_method(env, aliases_of(object), name, arguments.possible())
                      : effects.call(env, aliases_of(callee), arguments.possible());
  };
  if (callee.is<Poison>() && never_raises(aliases_of(callee).sole_path()))
    return effects.analyse(*callee.poison(), [&] { return fallback(effects); });
  const auto run = [&] {
    if (arguments.failure) throw Unknown(arguments.failure);
    return run_call(env, node.span, callee, arguments.known);
  };
  Value result = attempt(env->evaluator, node.span, run, fallback);
  const Value first = arguments.known.find(0, "").value_or(Value());
  if (callee.is<Poison>() && first.is<Function>() && first.as<Function>()->role == Role::Kernel)
    note_hidden(env->evaluator, result, first, node.callee->span);
  return result;
}

}  // namespace kukri::eval
