#include <algorithm>

#include "compiler/eval/effects/effects.hpp"
#include "compiler/eval/python/exceptions.hpp"

namespace kukri::eval {

Environment& Environment::holder_of(Name name) {
  if (!parent || variables.contains(name)) return *this;
  if (declared != nullptr && declared->is_global(name)) return module();
  // A class that has yet to bind its own name reads the global.
  if (declared != nullptr && declared->is_local(name)) return is_class_body ? module() : *this;
  // What is nested in a class does not see the class's names.
  return closure_scope(parent)->holder_of(name);
}

Environment& Environment::binder_of(Name name) {
  return !parent || declared == nullptr || declared->is_local(name) ? *this : holder_of(name);
}

std::optional<Value> Environment::peek(Name name) {
  const std::lock_guard lock(evaluator.mutex);
  if (evaluator.loss) return Value(std::shared_ptr<Object>(evaluator.loss));
  Environment& holder = holder_of(name);
  // Taking the expression out first lets it read the name's own value, as in `-D N=2*N`.
  if (auto pending = holder.overrides.extract(name))
    holder.overridden[name] = evaluator.evaluate_in(holder, pending.mapped());
  for (const auto* table : {&holder.overridden, &holder.variables}) {
    if (const auto found = table->find(name); found != table->end()) return found->second;
  }
  if (python_builtin(name) || name.str().starts_with("__") || is_exception_class(Builtin{name})) return std::nullopt;
  if (holder.unknown_star) return Value(std::shared_ptr<Object>(holder.unknown_star));
  if (holder.library_star) return library_member(*holder.library_star, name);
  return std::nullopt;
}

std::optional<Value> Environment::lookup(Name name) {
  const std::lock_guard lock(evaluator.mutex);
  std::optional<Value> value = peek(name);
  const Environment& holder = holder_of(name);
  if (holder.parent || holder.overridden.contains(name)) return value;
  for (const ast::Function* function : holder.tree->functions) {
    if (!function->names.is_global(name) || evaluator.functions_run.contains(function)) continue;
    const auto write = std::ranges::find(function->names.bindings, name, &ast::Names::Use::name);
    if (write == function->names.bindings.end()) continue;
    return make<Poison>(Place(write->span), fmt::format("'{}' can rebind it", function->name.str()),
                        holder.override_hint(name));
  }
  return value;
}

void Environment::put(Name name, Value value) {
  evaluator.effects().note_assignment(*this, name);
  if (variables.insert_or_assign(name, std::move(value)).second) order.push_back(name);
}

Value Environment::as_dict() {
  if (dict_object_.is<None>()) dict_object_ = make<Variables>(shared_from_this());
  return dict_object_;
}

std::string Environment::override_hint(Name name) const {
  const std::string prefix = this == &evaluator.root() ? "" : module_name + ".";
  return fmt::format("say which value is meant with -D {}{}=...", prefix, name.str());
}

std::vector<std::string> Environment::names() {
  const std::lock_guard lock(evaluator.mutex);
  std::vector<std::string> all = parent ? parent->names() : std::vector<std::string>();
  for (const Name name : order) all.push_back(name.str());
  return all;
}

}  // namespace kukri::eval
