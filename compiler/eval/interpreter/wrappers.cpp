// Applying decorators, and remembering the function under one that cannot be evaluated or that hides it.
#include "compiler/eval/effects/effects.hpp"
#include "compiler/eval/interpreter/decorated.hpp"
#include "compiler/eval/python/classes.hpp"
#include "compiler/eval/python/operators.hpp"

namespace kukri::eval {
namespace {

bool is_compiled(const Value& value) { return value.is<Function>() && value.as<Function>()->role != Role::Plain; }

/// Whether it is `cuda.jit` or one of its kin, which run none of the user's code.
bool is_compiler(const Value& decorator) {
  if (decorator.is<Native>()) {
    const Values& held = decorator.as<Native>()->held;
    return held.empty() || is_compiler(held.front());
  }
  return decorator.is_builtin("cuda.jit") || decorator.is_builtin("numba.jit") || decorator.is_builtin("numba.njit");
}

/// A compiled copy of `function` that a wrapper keeps in its closure or its attributes.
std::shared_ptr<Function> compiled_inside(const Value& wrapper, const Function& function) {
  Values kept;
  if (const Attributes* const attributes = attributes_of(wrapper)) {
    for (const auto& entry : attributes->values) kept.push_back(entry.second);
  }
  const Env closure = wrapper.is<Function>() ? closure_of(*wrapper.as<Function>()) : nullptr;
  if (closure && closure->parent) {
    for (const Name name : closure->order) kept.push_back(closure->peek(name).value_or(Value()));
  }
  const auto found = std::ranges::find_if(kept, [&](const Value& each) {
    return is_compiled(each) && each.as<Function>()->definition == function.definition;
  });
  return found != kept.end() ? found->share<Function>() : nullptr;
}

}  // namespace

void note_hidden(Evaluator& evaluator, const Value& result, const Value& function, Span wrapper) {
  const std::shared_ptr<Poison> poison = result.share<Poison>();
  if (!poison || poison->code != Code::UnknownValue || evaluator.guards.doubt) return;
  evaluator.wrapped[poison] = {function.share<Function>(), Place(wrapper), "cannot be evaluated: " + poison->reason};
}

Value apply_decorators(const Env& env, const ast::Nodes& nodes, const Values& decorators, Value value) {
  Evaluator& evaluator = env->evaluator;
  for (std::size_t i = nodes.size(); i-- > 0;) {
    const Value inner = without_staticmethod(value);
    const Span span = nodes[i]->span;
    const auto deeper = evaluator.wrapped.find(inner.share<Object>());
    const std::optional<Evaluator::Wrapped> hidden =
        deeper != evaluator.wrapped.end() ? std::optional(deeper->second) : std::nullopt;
    value = call_or_assume(env, span, decorators[i], {{is_compiler(decorators[i]) ? inner : value}, {}});
    if (!value.is<Object>() || value.as<Object>() == inner.as<Object>() || is_compiled(value)) continue;
    if (hidden) {
      evaluator.wrapped[value.share<Object>()] = *hidden;
      if (hidden->function->role != Role::Plain) continue;
      // A decorator above one that only annotates may still say how the function is to be compiled.
      evaluator.wrapped.erase(value.share<Object>());
      if (!is_compiler(decorators[i])) continue;
      Value compiled = call_or_assume(env, span, decorators[i], {{std::shared_ptr<Object>(hidden->function)}, {}});
      if (compiled.is<Poison>()) return compiled;
      if (compiled.is<Function>())
        evaluator.wrapped[value.share<Object>()] = {compiled.share<Function>(), hidden->wrapper, hidden->reason};
    } else if (inner.is<Function>() && value.is<Poison>()) {
      const bool computes_the_same = is_compiled(inner) || only_annotates(aliases_of(decorators[i]).sole_path());
      if (computes_the_same && !is_compiler(decorators[i])) note_hidden(evaluator, value, inner, span);
    } else if (inner.is<Function>()) {
      std::shared_ptr<Function> under = compiled_inside(value, *inner.as<Function>());
      if (!under && is_compiled(inner)) under = inner.share<Function>();
      if (under) evaluator.wrapped[value.share<Object>()] = {under, Place(span), "runs only on the host"};
    }
  }
  return value;
}

Value jit_module(const Env& caller, CallArguments arguments) {
  if (arguments.positional.size() > 1) give_up("give the options of jit_module by keyword");
  const Value given = arguments.find(0, "module").value_or(Value());
  Environment& module = given.is<None>() ? caller->module() : environment_of(given);
  arguments.positional.clear();
  std::erase_if(arguments.keywords, [](const auto& keyword) { return keyword.first == "module"; });
  if (!arguments.find(SIZE_MAX, "device")) arguments.keywords.emplace_back(Name("device"), true);
  const Value decorator = call_library(builtin("cuda.jit"), arguments);
  for (const Name name : std::vector(module.order)) {
    const auto found = module.variables.find(name);
    const Function* const function = found != module.variables.end() ? found->second.as<Function>() : nullptr;
    if (function != nullptr && function->role == Role::Plain && function->tree == module.tree)
      module.assign(name, call_library(decorator, {{found->second}, {}}));
  }
  return {};
}

}  // namespace kukri::eval
