// The builtins that take functions or look into objects, and the modules functools and operator.
#include <algorithm>

#include "compiler/eval/interpreter/budget.hpp"
#include "compiler/eval/model.hpp"
#include "compiler/eval/python/classes.hpp"
#include "compiler/eval/python/iterators.hpp"
#include "compiler/eval/python/operators.hpp"

namespace kukri::eval {
namespace {

using Args = const CallArguments&;
using ast::BinaryOp;

Value apply(const Value& function, Values arguments) {
  spend(1);
  return call(function, {std::move(arguments), {}});
}

Value sorted(Args a) {
  a.allow(1, {"key", "reverse"});
  const Value key = a.find(SIZE_MAX, "key").value_or(Value());
  const bool reverse = truth(a.find(SIZE_MAX, "reverse").value_or(false));
  const auto before = [reverse](const Value& x, const Value& y) {
    spend(1);
    // The result would depend on the steps that Python's own sort takes.
    if (!compare(ast::CompareOp::LtE, x, y) && !compare(ast::CompareOp::LtE, y, x))
      give_up("a NaN has no place in an order");
    return compare(ast::CompareOp::Lt, reverse ? y : x, reverse ? x : y);
  };
  // A multimap keeps equal keys in order.
  std::multimap<Value, Value, decltype(before)> ordered(before);
  // Only without a key is a set's own order of no account.
  const Value source = a.require(0);
  for (const Value& item : source.is<Set>() && key.is<None>() ? source.as<Set>()->items : items_of(source))
    ordered.emplace(key.is<None>() ? item : apply(key, {item}), item);
  Values items;
  for (const auto& entry : ordered) items.push_back(entry.second);
  return make<List>(std::move(items));
}

Value reduce(Args a) {
  a.allow(3);
  const Value items = iterator_over(a.require(1));
  std::optional<Value> total = a.positional.size() == 3 ? a.positional.back() : next_of(items);
  if (!total) raise_error("TypeError", "an empty sequence cannot be reduced without an initial value");
  for (std::optional<Value> item; (item = next_of(items));) total = apply(a.require(0), {*total, *item});
  return *total;
}

Value partial(Args a) {
  const Value function = a.require(0);
  const auto body = [function, a](CallArguments later) {
    later.positional.insert(later.positional.begin(), a.positional.begin() + 1, a.positional.end());
    for (const auto& keyword : a.keywords) {
      if (!later.find(SIZE_MAX, keyword.first.str())) later.keywords.push_back(keyword);
    }
    spend(1);
    return call(function, later);
  };
  Values held = a.positional;
  std::vector<Name> names;
  for (const auto& [name, value] : a.keywords) {
    names.push_back(name);
    held.push_back(value);
  }
  Value made = make<Native>("a partial call of " + function.describe(), body, held, a.keywords.empty());
  made.as<Native>()->keywords = std::move(names);
  return made;
}

bool has_class(const Value& value, const Value& type) {
  require_known(type);
  if (type.is<Tuple>())
    return std::ranges::any_of(items_of(type), [&](const Value& each) { return has_class(value, each); });
  if (const std::optional<bool> known = is_instance_of_class(value, type)) return *known;
  const Number* const number = value.as<Number>();
  // Other objects may derive from anything.
  if (value.number() || value.is<None>() || value.is<String>() || value.is<Sequence>() || value.is<Iterator>() ||
      value.is<Dict>() || value.is<Array>() || value.is<Function>() || value.is<TypeValue>()) {
    const std::pair<std::string_view, bool> answers[] = {
        {"bool", value.is<bool>()},
        {"int", value.is<Int>() || value.is<bool>()},
        {"float", value.is<double>() || (number != nullptr && number->type == Scalar::Float64)},
        {"complex", value.is<Complex>() || (number != nullptr && number->type == Scalar::Complex128)},
        {"str", value.is<String>()},
        {"tuple", value.is<Tuple>() || value.is<NamedTuple>()},
        {"range", value.is<Range>()},
        {"list", value.is<List>()},
        {"dict", value.is<Dict>()},
        {"numpy.ndarray", value.is<Array>()}};
    for (const auto& [path, answer] : answers) {
      if (type.is_builtin(path)) return answer;
    }
  }
  give_up("the evaluator cannot tell whether {} is an instance of {}", value.describe(), type.describe());
}

/// Absent only where the attribute is certainly missing. `is_tested` is for a call that depends on that.
std::optional<Value> named_attribute(Args a, bool is_tested) {
  const Value object = a.require(0);
  if (!a.require(1).is<String>()) raise_error("TypeError", "the name of an attribute must be a string");
  const Name name(a.require(1).as<String>()->text);
  if (is_tested) require_present(object, name);
  std::optional<Value> found = host_attribute(object, name);
  // What is unknown may be unbound.
  if (found && found->is<Poison>()) require_known(*found);
  return found;
}

void add_operators(NativeTable& table) {
  static constexpr std::pair<const char*, BinaryOp> kOperators[] = {
      {"add", BinaryOp::Add},     {"sub", BinaryOp::Sub},           {"mul", BinaryOp::Mult},
      {"truediv", BinaryOp::Div}, {"floordiv", BinaryOp::FloorDiv}, {"mod", BinaryOp::Mod},
      {"pow", BinaryOp::Pow},     {"and_", BinaryOp::BitAnd},       {"or_", BinaryOp::BitOr},
      {"xor", BinaryOp::BitXor},  {"lshift", BinaryOp::LShift},     {"rshift", BinaryOp::RShift}};
  for (const auto& entry : kOperators) {
    table[std::string("operator.") + entry.first] = [op = entry.second](Args a) {
      a.allow(2);
      return binary(op, a.require(0), a.require(1));
    };
  }
}

}  // namespace

std::optional<Partial> partial_in(const Value& value) {
  if (value.is<Partial>()) return *value.as<Partial>();
  const Native* const native = value.as<Native>();
  if (native == nullptr || !native->keywords) return std::nullopt;
  auto next = native->held.end() - std::ssize(*native->keywords);
  Partial call(native->held.front(), {native->held.begin() + 1, next}, {});
  for (const Name name : *native->keywords) call.keywords.emplace_back(name, *next++);
  return call;
}

void add_function_tools(NativeTable& table) {
  add_operators(table);
  table["sorted"] = sorted;
  table["set"] = table["frozenset"] = [](Args a) {
    a.allow(1);
    const Value source = a.positional.empty() ? make<Tuple>(Values()) : a.require(0);
    return make_set(source.is<Set>() ? source.as<Set>()->items : items_of(source));
  };
  table["functools.reduce"] = reduce;
  table["functools.partial"] = partial;
  table["isinstance"] = [](Args a) {
    a.allow(2);
    return has_class(a.require(0), a.require(1));
  };
  table["callable"] = [](Args a) {
    const Value value = a.only();
    if (value.is<Function>() || value.is<Native>() || value.is<TypeValue>()) return true;
    if (value.number() || value.is<None>() || value.is<String>() || value.is<Sequence>()) return false;
    give_up("the evaluator cannot tell whether {} is callable", value.describe());
  };
  table["getattr"] = [](Args a) {
    a.allow(3);
    const std::optional<Value> found = named_attribute(a, a.positional.size() == 3);
    if (!found && a.positional.size() < 3)
      raise_error("AttributeError", "{} has no attribute '{}'", a.require(0).describe(), str_of(a.require(1)));
    return found ? *found : a.positional.back();
  };
  table["hasattr"] = [](Args a) {
    a.allow(2);
    return named_attribute(a, true).has_value();
  };
  table["object.__setattr__"] = [](Args a) {
    a.allow(3);
    const Name name(str_of(a.require(1)));
    const Value object = a.require(0);
    if (!is_instance(object) || is_special(name) || class_declares(object, name).value_or(Value()).is<Object>())
      give_up("the evaluator cannot set the attribute '{}' of {}", name.str(), object.describe());
    attributes_of(object)->values[name.str()] = a.find(2, "").value_or(Value());
    return Value();
  };
  table["setattr"] = [](Args a) {
    a.allow(3);
    assign_attribute(a.require(0), Name(str_of(a.require(1))), a.find(2, "").value_or(Value()));
    return Value();
  };
}

}  // namespace kukri::eval
