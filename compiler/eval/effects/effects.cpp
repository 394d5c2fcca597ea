// The analysis as a whole, and what it does to variables and objects.
#include "compiler/eval/effects/effects.hpp"

#include <utility>

#include "compiler/eval/interpreter/budget.hpp"
#include "compiler/eval/model.hpp"
#include "compiler/eval/numpy/float_errors.hpp"
#include "compiler/eval/python/classes.hpp"
#include "compiler/eval/python/exceptions.hpp"
#include "compiler/eval/python/iterators.hpp"
#include "compiler/source/limits.hpp"

namespace kukri::eval {
namespace {

bool can_change(const Value& value) {
  return value.is<List>() || value.is<Dict>() || value.is<Set>() || value.is<Iterator>() ||
         attributes_of(value) != nullptr;
}

bool leads_to_code(const Value& value) {
  return value.is<Function>() || value.is<Native>() || value.is<Iterator>() || value.is<Namespace>() ||
         value.is<Variables>();
}

/// Gives up if NumPy may have raised in the operation. Its result is set even then.
void run_strictly(const Evaluator& evaluator, const std::function<Value()>& run, Value& result) {
  const auto require_no_error = [&] {
    if (!FloatErrorWatch::has_seen_any()) return;
    const Place& setting = evaluator.strict_errors->origin;
    give_up("NumPy may report an error in this arithmetic, and {}:{} may make that an exception", setting.file,
            setting.line);
  };
  const FloatErrorWatch watch;
  try {
    result = run();
  } catch (const Raised&) {
    require_no_error();  // Python may have raised that first.
    throw;
  }
  if (result.is<Array>()) result.as<Array>()->view();  // Its elements may have yet to be computed.
  require_no_error();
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
    while (!postponed_.empty()) {
      for (const std::function<void()>& body : std::exchange(postponed_, {})) body();
    }
    const bool may_fail_import = may_fail_import_;
    do visited_.clear();
    while (escaped_.visit_next());
    may_fail_import_ = may_fail_import;
  } while (has_grown_);
}

Value Effects::assume(const Poison& cause, const std::function<Aliases()>& operations) {
  Budget::note_failure();
  Value result = analyse(cause, operations);
  evaluator_.guards.note_failure(cause, may_fail_import_);
  return result;
}

void Effects::note_assignment(const Environment& holder, Name name) {
  escaped_.note_change({&holder, &name.str()});
  escaped_.note_change({&holder, nullptr});
}

void Effects::note_change(const Value& object) {
  escaped_.note_change({object.as<Object>(), nullptr});
  // A method changes its object.
  for (Value inner = object; inner.is<Native>() && !inner.as<Native>()->held.empty();) {
    inner = Value(inner.as<Native>()->held.front());
    escaped_.note_change({inner.as<Object>(), nullptr});
  }
}

Aliases Effects::loosened(const Aliases& aliases) {
  Aliases all = plain_data();
  Values pending;
  const auto take = [&](const Aliases& more) {
    for (const auto& entry : more.values) {
      if (!all.values.contains(entry.first)) pending.push_back(entry.second);
    }
  };
  take(aliases);
  while (!pending.empty()) {
    const Value next = std::move(pending.back());
    pending.pop_back();
    // Nothing more can happen to what has escaped, which keeps the sets small.
    if (escaped_objects_.contains(next.share<Object>())) {
      all.add(anything());
      // An operator of the class may still change what it is given.
      if (is_instance(next)) take(aliases_of(class_of(next)));
      if (is_class(next)) all.add(aliases_of(next));
    } else if (all.add(aliases_of(next))) {
      take(aliases_of(parts_of(next)));
    }
  }
  all.is_loose = !all.values.empty();
  return all;
}

Values Effects::candidates(const Aliases& aliases) {
  Values all = values_in(aliases.is_loose ? loosened(aliases) : aliases);
  if (!escaped_.is_visiting()) return all;
  for (const Value& value : all) {
    if (value.is<Builtin>() || value.is<Function>()) continue;
    escaped_.watch({value.as<Object>(), nullptr});
    if (value.is<Variables>()) escaped_.watch({value.as<Variables>()->env.get(), nullptr});
    if (aliases.is_loose && is_file_module(value)) escaped_.watch({&environment_of(value), nullptr});
    if (!is_class(value) && !is_instance(value)) continue;
    for (const Env& body : bodies_of(value)) escaped_.watch({body.get(), nullptr});
  }
  return all;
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
  // Reading an override that is not yet evaluated would run code.
  const Environment& holder = env.holder_of(name);
  escaped_.watch({&holder, &name.str()});
  if (holder.overrides.contains(name))
    return anything() | (holder.variables.contains(name) ? aliases_of(holder.variables.at(name)) : Aliases());
  std::optional<Value> value = env.peek(name);
  if (!value) value = host_builtin(name);
  return value ? aliases_of(*value) : Aliases();
}

void Effects::bind(Environment& env, Name name, const Aliases& value) {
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
  if (grows || (!holder.is_imagined && !made_.contains(old->second.share<Object>()))) {
    const Value poison = unknown(all, holder.parent ? "" : holder.override_hint(name));
    // Only growth is news to escaped code.
    if (grows) {
      holder.put(name, poison);
    } else {
      old->second = poison;
    }
  }
  has_grown_ = has_grown_ || grows;
  if (!holder.is_imagined) escaped_.watch({&holder, &name.str()});
}

void Effects::forget_names(Environment& env, const Aliases& value) {
  for (const Name name : std::vector(env.order)) {
    if (!keeps_its_meaning(name, env.variables.at(name))) bind(env, name, value);
  }
  escaped_.watch({&env, nullptr});
  if (env.parent) return;
  Aliases others = env.unknown_star ? aliases_of(std::shared_ptr<Object>(env.unknown_star)) : anything();
  if (!others.add(value) && env.unknown_star) return;
  env.unknown_star = unknown(others).share<Poison>();
  has_grown_ = true;
}

void Effects::lose_variables(Environment& env, const Aliases& left_behind) {
  if (escaped_.contains(&env.order)) return;
  if (escaped_.is_visiting()) {
    escaped_.add(&env.order,
                 [this, scope = env.shared_from_this(), left_behind] { lose_variables_once(*scope, left_behind); });
  } else if (first_visit(left_behind.values.begin()->first, &env)) {
    lose_variables_once(env, left_behind);
  }
}

void Effects::lose_variables_once(Environment& env, const Aliases& left_behind) {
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

void Effects::make_errors_strict() {
  if (!evaluator_.strict_errors) evaluator_.strict_errors = cause_;
}

void Effects::spoil(const Value& value) {
  Value owner = value.is<Record>() ? value.as<Record>()->cell : value;
  while (owner.is<Array>() && !owner.as<Array>()->base().is<None>()) owner = Value(owner.as<Array>()->base());
  const bool is_mutable = owner.is<Array>() || can_change(owner) || is_class(owner);
  if (!is_mutable || owner.as<Object>()->spoiled) return;
  owner.as<Object>()->spoiled = cause_;
  note_change(owner);
  has_grown_ = true;
}

void Effects::change(const Aliases& object) {
  for (const Value& value : candidates(object)) {
    const std::string_view path = value.is<Builtin>() ? std::string_view(value.as<Builtin>()->path.str()) : "";
    if (reaches_modules(path) || path == "builtins") lose_modules();
    if (controls_errors(path)) make_errors_strict();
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
      if (controls_errors(path)) make_errors_strict();
      continue;
    }
    if (!escaped_objects_.insert(next.share<Object>()).second) continue;
    spoil(next);
    const Aliases hidden = hidden_members(next);
    if (leads_to_code(next)) {
      escaped_.add(next.as<Object>(), [this, next] { escape_code(next); });
    } else {
      std::ranges::copy(candidates(aliases_of(parts_of(next)) | hidden), std::back_inserter(pending));
    }
  }
}

void Effects::escape_code(const Value& value) {
  candidates(aliases_of(value));  // To watch it.
  if (value.is<Variables>()) return lose_variables(*value.as<Variables>()->env, anything());
  if (is_file_module(value)) return lose_variables(environment_of(value), anything());
  Aliases parts = aliases_of(parts_of(value));
  // Unknown code that has an instance is taken to leave the attributes of its class bound as they are.
  if (is_instance(value)) parts.values.erase(class_of(value).as<Object>());
  parts.is_loose = false;
  escape(parts);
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

Value attempt(Evaluator& evaluator, Span span, Callback<Value()> run, Callback<Aliases(Effects&)> fallback) {
  std::shared_ptr<Poison> cause;
  Value result;
  if (!evaluator.guards.doubt) {
    try {
      locating_failures(span,
                        [&] { evaluator.strict_errors ? run_strictly(evaluator, run, result) : void(result = run()); });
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
