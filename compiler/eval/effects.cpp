// The analysis as a whole, and what it does to variables and objects.
#include "compiler/eval/effects.hpp"

#include <utility>

#include "compiler/eval/budget.hpp"
#include "compiler/eval/classes.hpp"
#include "compiler/eval/data.hpp"
#include "compiler/eval/exceptions.hpp"
#include "compiler/eval/iterators.hpp"
#include "compiler/source/limits.hpp"

namespace kukri::eval {
namespace {

constexpr char kEscaping = 0;

bool can_change(const Value& value) {
  return value.is<List>() || value.is<Dict>() || value.is<Iterator>() || attributes_of(value) != nullptr;
}

}  // namespace

bool keeps_its_meaning(Name name, const Value& value) {
  if (const Poison* const poison = value.as<Poison>()) return poison->aliases && poison->aliases->is_imported;
  if (const TypeValue* const type = value.as<TypeValue>()) return !type->from_numpy && name == type->type.str();
  const Builtin* const named = value.as<Builtin>();
  if (named == nullptr) return is_file_module(value) || name == "__name__";
  const std::string& path = named->path.str();
  const bool is_submodule = path == "scipy.constants" || path == "numpy.linalg" || path == "numpy.random";
  return is_submodule || path == "cuda" || path.starts_with("cuda.") || path == "numba." + name.str() ||
         (path.find('.') == std::string::npos && library_module(path));
}

Aliases read_aliases(Environment& env, Name name) { return env.evaluator.effects().read(env, name); }

Value Effects::analyse(const Poison& cause, const std::function<Aliases()>& operations) {
  if (evaluator_.loss) return std::shared_ptr<Object>(evaluator_.loss);
  // Without the aliases, or a spoiled object could hold itself.
  cause_ = std::make_shared<Poison>(cause.origin, cause.reason, cause.way_out);
  may_fail_import_ = false;
  Aliases result;
  try {
    const AnalysisBudget budget(steps_, 2 * limits::kEvaluatorSteps);
    settle(operations, result);
  } catch (const AnalysisBudget::Spent&) {
    evaluator_.loss = std::make_shared<Poison>(
        cause.origin, cause.reason + "; following what this might change is past the evaluator's limit too");
  }
  made_.clear();
  const auto poison = std::make_shared<Poison>(*cause_);
  poison->code = cause.code;
  poison->aliases = std::make_shared<Aliases>(std::move(result));
  return std::shared_ptr<Object>(poison);
}

void Effects::settle(const std::function<Aliases()>& operations, Aliases& result) {
  do {
    has_grown_ = false;
    visited_.clear();
    result.add(operations());
    const bool revisits = is_stale_;
    if (revisits) {
      // What was visited above must be visited again, for the names that it reads to be watched.
      visited_.clear();
      is_stale_ = false;
      is_escaping_ = true;
      escape(Aliases(escaped_));
    }
    while (!postponed_.empty()) {
      for (const std::function<void()>& body : std::exchange(postponed_, {})) body();
    }
    is_escaping_ = false;
    if (revisits) is_stale_ = has_grown_;
  } while (has_grown_);
}

Value Effects::assume(const Poison& cause, const std::function<Aliases()>& operations) {
  Budget::note_failure();
  Value result = analyse(cause, operations);
  evaluator_.guards.note_failure(cause, may_fail_import_);
  return result;
}

bool Effects::first_visit(const void* purpose, const void* object) {
  charge_for_analysis(1);
  return visited_.emplace(purpose, object).second;
}

Value Effects::unknown(const Aliases& aliases, std::string way_out) {
  constexpr int kStepsOfPoison = 8;
  charge_for_analysis(kStepsOfPoison);
  const auto poison = std::make_shared<Poison>(*cause_);
  if (poison->way_out.empty()) poison->way_out = std::move(way_out);
  poison->aliases = std::make_shared<Aliases>(Aliases() | aliases);
  made_.insert(poison);
  return std::shared_ptr<Object>(poison);
}

Aliases Effects::read(Environment& env, Name name) {
  charge_for_analysis(1);
  if (is_escaping_) watched_.insert(name);
  // Reading an override that is not yet evaluated would run code.
  const Environment& holder = env.holder_of(name);
  if (holder.overrides.contains(name))
    return anything() | (holder.variables.contains(name) ? aliases_of(holder.variables.at(name)) : Aliases());
  std::optional<Value> value = env.peek(name);
  if (!value) value = host_builtin(name);
  return value ? aliases_of(*value) : Aliases();
}

void Effects::bind(Environment& env, Name name, const Aliases& value) {
  if (is_escaping_) watched_.insert(name);
  Environment& holder = env.binder_of(name);
  const auto old = holder.variables.find(name);
  const bool is_bound = old != holder.variables.end();
  // A name that may stay unbound still means what it meant.
  Aliases all;
  if (is_bound) {
    all = aliases_of(old->second);
  } else if (holder.is_class_body || !holder.parent) {
    all = read(holder, name);
  }
  const bool grows = all.add(value) || !is_bound;
  if (!grows && made_.contains(old->second.share<Object>())) return;
  has_grown_ = has_grown_ || grows;
  const bool was_stale = is_stale_;
  holder.put(name, unknown(all, holder.parent ? "" : holder.override_hint(name)));
  if (!grows) is_stale_ = was_stale;
}

void Effects::forget_names(Environment& env, const Aliases& value) {
  for (const Name name : std::vector(env.order)) {
    if (!keeps_its_meaning(name, env.variables.at(name))) bind(env, name, value);
  }
  if (env.parent) return;
  Aliases others = env.unknown_star ? aliases_of(std::shared_ptr<Object>(env.unknown_star)) : anything();
  if (!others.add(value) && env.unknown_star) return;
  env.unknown_star = unknown(others).share<Poison>();
  has_grown_ = is_stale_ = true;
}

void Effects::lose_variables(Environment& env, const Aliases& left_behind) {
  watches_all_ = watches_all_ || is_escaping_;
  if (!first_visit(left_behind.values.begin()->first, &env)) return;
  for (const Name name : std::vector(env.order)) {
    Aliases held = aliases_of(env.variables.at(name));
    held.values.erase(left_behind.values.begin()->first);
    escape(held);
  }
  forget_names(env, left_behind);
}

void Effects::lose_imports() {
  if (!evaluator_.unseen_imports) evaluator_.unseen_imports = cause_;
  for (const Env& module : evaluator_.modules()) {
    if (module.get() != &evaluator_.root()) lose_variables(*module, every_module());
  }
}

void Effects::lose_modules() {
  lose_imports();
  lose_variables(evaluator_.root(), every_module());
}

void Effects::spoil(const Value& value) {
  Value owner = value.is<Record>() ? value.as<Record>()->cell : value;
  while (owner.is<Array>() && !owner.as<Array>()->base().is<None>()) owner = Value(owner.as<Array>()->base());
  const bool is_mutable = owner.is<Array>() || can_change(owner) || is_class(owner);
  if (!is_mutable || owner.as<Object>()->spoiled) return;
  owner.as<Object>()->spoiled = cause_;
  has_grown_ = true;
}

void Effects::change(const Aliases& object) {
  for (const Value& value : candidates(object)) {
    const std::string_view path = value.is<Builtin>() ? std::string_view(value.as<Builtin>()->path.str()) : "";
    if (reaches_modules(path) || path == "builtins") lose_modules();
    if (path.starts_with("sys.path")) evaluator_.has_other_search_path = true;
    if (value.is<Variables>()) forget_names(*value.as<Variables>()->env, anything());
    if (is_file_module(value)) forget_names(environment_of(value), anything());
    spoil(value);
  }
}

void Effects::escape(const Aliases& value) {
  Values pending = candidates(value);
  while (!pending.empty()) {
    const Value next = std::move(pending.back());
    pending.pop_back();
    if (const Builtin* const named = next.as<Builtin>()) {
      const std::string& path = named->path.str();
      if (reaches_modules(path) || path == "exec" || path == "eval" || path == "globals") lose_modules();
      continue;
    }
    // What has escaped before is visited again when something changes that it may reach.
    if (!is_escaping_ && escaped_.values.contains(next.as<Object>())) continue;
    if (!first_visit(&kEscaping, next.as<Object>())) continue;
    escape_object(next);
    if (next.is<Variables>() || is_file_module(next)) continue;
    for (const auto& [identity, part] : aliases_of(parts_of(next)).values) {
      // Unknown code that has an instance is taken to leave the attributes of its class bound as they are.
      if (!is_instance(next) || identity != class_of(next).as<Object>()) pending.push_back(part);
    }
  }
}

void Effects::escape_object(const Value& value) {
  spoil(value);
  escape(hidden_members(value));
  const bool leads_to_code = value.is<Function>() || value.is<Native>() || value.is<Iterator>() ||
                             value.is<Namespace>() || value.is<Variables>();
  if (!leads_to_code) return;
  if (escaped_.add(aliases_of(value))) has_grown_ = is_stale_ = true;
  if (value.is<Variables>()) return lose_variables(*value.as<Variables>()->env, anything());
  if (is_file_module(value)) return lose_variables(environment_of(value), anything());
  if (value.is<Iterator>()) return escape(advance(value));
  PossibleArguments any;
  any.spread = anything();
  const bool is_callable = value.is<Function>() || (value.is<Native>() && value.as<Native>()->forwards);
  if (is_callable) escape(call_object(nullptr, value, any));
  if (!is_instance(value) && !is_class(value)) return;
  // Whoever has a class can make its instances.
  const Value self = is_class(value) ? candidates(instantiate(value, any)).front() : value;
  for (const Env& body : bodies_of(value)) {
    for (const Name name : std::vector(body->order)) {
      for (const Value& member : candidates(aliases_of(body->variables.at(name)))) {
        escape(described(member, self));
        if (member.is<Descriptor>()) escape(method_for(member.as<Descriptor>()->setter, self));
      }
    }
  }
}

void Effects::note_hidden_members(const std::string& class_name, const Aliases& members) {
  hidden_[class_name].add(members);
}

Aliases Effects::hidden_members(const Value& value) {
  std::string name;
  if (value.is<NamedTuple>()) name = value.as<NamedTuple>()->name;
  if (value.is<NamedTupleClass>()) name = value.as<NamedTupleClass>()->name;
  if (value.is<EnumClass>()) name = value.as<EnumClass>()->name;
  if (value.is<EnumMember>()) name = value.as<EnumMember>()->owner.name;
  const auto found = hidden_.find(name);
  return found != hidden_.end() ? found->second : Aliases();
}

Value attempt(Evaluator& evaluator, Span span, const std::function<Value()>& run,
              const std::function<Aliases(Effects&)>& fallback) {
  std::shared_ptr<Poison> cause;
  Value result;
  if (!evaluator.guards.doubt) {
    try {
      locating_failures(span, [&] { result = run(); });
      if (!evaluator.guards.doubt) return result;
    } catch (const Raised&) {
      throw;
    } catch (const Unknown& unknown) {
      cause = unknown.poison;
    }
  }
  if (!cause) cause = evaluator.guards.doubt;
  Effects& effects = evaluator.effects();
  return effects.assume(*cause,
                        [&] { return fallback(effects) | (result.is<None>() ? Aliases() : aliases_of(result)); });
}

}  // namespace kukri::eval
