#include "compiler/eval/interpreter/decorated.hpp"

#include <algorithm>

#include "compiler/eval/python/operators.hpp"

namespace kukri::eval {
namespace {

using Args = const CallArguments&;

/// As many as `lru_cache` keeps unless it is told otherwise.
constexpr std::int64_t kUsualCapacity = 128;

/// Stands between a function and its closure.
struct Additions final : Scope {
  std::optional<Value> lookup(Name wanted) override { return closure->lookup(wanted); }
  std::optional<Value> peek(Name wanted) override { return closure->peek(wanted); }
  std::vector<std::string> names() override { return closure->names(); }

  std::shared_ptr<Scope> closure;
  Value name, memory;
  std::int64_t capacity = 0;
};

const Additions* additions_of(const Function& function) { return dynamic_cast<Additions*>(function.scope.get()); }

/// New ones each time, since copies of a function share its scope.
Additions& add_to(Function& function) {
  const Additions* const old = additions_of(function);
  const auto additions = old != nullptr ? std::make_shared<Additions>(*old) : std::make_shared<Additions>();
  if (old == nullptr) additions->closure = function.scope;
  function.scope = additions;
  return *additions;
}

Value with_cache(const Value& given, std::int64_t capacity) {
  require_known(given);
  const Env closure = given.is<Function>() ? closure_of(*given.as<Function>()) : nullptr;
  if (given.is<Function>() && given.as<Function>()->role != Role::Plain) return given;
  if (!closure) give_up("the evaluator caches only a function of the file's, not {}", given.describe());
  Function function = *given.as<Function>();
  Additions& additions = add_to(function);
  additions.memory = closure->evaluator.changing(make<Dict>());
  additions.capacity = capacity;
  return make<Function>(std::move(function));
}

Value named_after(const Value& wrapper, const Value& wrapped) {
  if (!wrapper.is<Function>()) return wrapper;
  if (wrapped.is<Function>()) rename(*wrapper.as<Function>(), name_attribute(*wrapped.as<Function>()));
  if (wrapped.is<Poison>()) rename(*wrapper.as<Function>(), wrapped);
  return wrapper;
}

Value key_for(Args arguments) {
  Values parts = arguments.positional;
  for (const auto& [name, value] : arguments.keywords) parts.insert(parts.end(), {Builtin{name}, value});
  return make<Tuple>(std::move(parts));
}

/// Of equal keys. Whether Python tells 1 from 1.0 depends on the options and on the number of arguments.
bool have_same_types(const Value& a, const Value& b) {
  return std::ranges::equal(a.as<Tuple>()->items, b.as<Tuple>()->items, [](const Value& x, const Value& y) {
    return x.is<Number>() == y.is<Number>() && x.number().value_or(Number()).type == y.number().value_or(Number()).type;
  });
}

}  // namespace

Env closure_of(const Function& function) {
  const Additions* const additions = additions_of(function);
  return std::dynamic_pointer_cast<Environment>(additions != nullptr ? additions->closure : function.scope);
}

Value name_attribute(const Function& function) {
  const Additions* const additions = additions_of(function);
  return additions != nullptr && !additions->name.is<None>() ? additions->name : make<String>(function.name());
}

void rename(Function& function, const Value& name) {
  if (name.is<String>() || name.is<Poison>()) add_to(function).name = name;
}

Value memory_of(const Function& function) {
  const Additions* const additions = additions_of(function);
  return additions != nullptr ? additions->memory : Value();
}

Value remembering(const Function& function, const CallArguments& arguments, const std::function<Value()>& run) {
  const Value memory = memory_of(function);
  if (!memory.is<Dict>()) return run();
  const Value key = key_for(arguments);
  auto& entries = memory.as<Dict>()->entries;
  if (has_key(memory, key)) {
    const auto found = std::ranges::find_if(entries, [&](const auto& entry) { return same_key(entry.first, key); });
    if (!have_same_types(found->first, key)) give_up("the evaluator cannot tell whether the cache has this call");
    // The least recently used comes first.
    std::rotate(found, found + 1, entries.end());
    return entries.back().second;
  }
  Value result = run();
  if (!has_key(memory, key)) entries.emplace_back(key, result);
  if (std::ssize(entries) > additions_of(function)->capacity) entries.erase(entries.begin());
  return result;
}

void add_function_decorators(NativeTable& table) {
  table["abc.abstractmethod"] = table["typing.no_type_check"] = [](Args a) { return a.only(); };
  table["functools.cache"] = [](Args a) { return with_cache(a.only(), INT64_MAX); };
  table["functools.lru_cache"] = [](Args a) {
    a.allow(2, {"maxsize", "typed"});
    const Value first = a.find(0, "maxsize").value_or(Int{kUsualCapacity});
    if (first.is<Function>()) return with_cache(first, kUsualCapacity);
    const std::int64_t capacity = first.is<None>() ? INT64_MAX : std::max<std::int64_t>(0, require_int64(first));
    return make<Native>("a decorator", [capacity](Args later) { return with_cache(later.only(), capacity); });
  };
  table["functools.update_wrapper"] = [](Args a) {
    return named_after(a.require(0), a.find(1, "wrapped").value_or(Value()));
  };
  table["functools.wraps"] = [](Args a) {
    return make<Native>("a decorator", [wrapped = a.find(0, "wrapped").value_or(Value())](Args later) {
      return named_after(later.only(), wrapped);
    });
  };
}

}  // namespace kukri::eval
