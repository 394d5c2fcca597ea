// Python's builtin functions of numbers and containers.
#include <algorithm>
#include <charconv>
#include <cmath>

#include "compiler/eval/interpreter/budget.hpp"
#include "compiler/eval/numpy/arrays.hpp"
#include "compiler/eval/python/classes.hpp"
#include "compiler/eval/python/iterators.hpp"
#include "compiler/eval/python/library.hpp"
#include "compiler/eval/python/operators.hpp"
#include "compiler/source/encoding.hpp"

namespace kukri::eval {
namespace {

Values optional_items(const CallArguments& arguments) {
  arguments.allow(1);
  return arguments.positional.empty() ? Values() : items_of(arguments.positional.front());
}

Value extreme(const CallArguments& arguments, ast::CompareOp better) {
  arguments.allow(SIZE_MAX);
  const Values items = arguments.positional.size() == 1 ? items_of(arguments.positional.front()) : arguments.positional;
  if (items.empty()) raise_error("ValueError", "an empty sequence has no least or greatest item");
  Value best = items.front();
  for (const Value& item : std::span(items).subspan(1)) best = compare(better, item, best) ? item : best;
  return best;
}

template <class Parsed>
Parsed parsed(const Value& string) {
  const std::string& text = string.as<String>()->text;
  weigh(4 * std::ssize(text));
  Parsed value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size())
    give_up("the evaluator cannot read a number from {}", string.describe());
  return value;
}

Value to_float(const Value& value) { return value.is<String>() ? parsed<double>(value) : require_real(value); }

Value to_int(const Value& value) {
  if (value.is<String>()) weigh(4 * std::ssize(value.as<String>()->text));
  const auto is_never_in_int = [](char each) {
    return std::isalpha(static_cast<unsigned char>(each)) != 0 || each == '.';
  };
  if (value.is<String>() && std::ranges::any_of(value.as<String>()->text, is_never_in_int))
    raise_error("ValueError", "{} is no integer", value.describe());
  return value.is<String>() ? Value(Int{parsed<std::int64_t>(value)}) : whole_number(value, std::trunc);
}

Value absolute(const Value& value) {
  if (value.is<Array>() || value.is<Number>()) return call_library(builtin("numpy.abs"), {{value}, {}});
  if (value.is<Complex>()) return std::abs(*value.as<Complex>());
  return unary(std::signbit(require_real(value)) ? ast::UnaryOp::USub : ast::UnaryOp::UAdd, value);
}

Value rounded(const CallArguments& arguments) {
  arguments.allow(2, {"ndigits"});
  Value value = arguments.require(0);
  const Value digits = arguments.find(1, "ndigits").value_or(Value());
  if (digits.is<None>()) return whole_number(value, std::nearbyint);
  if (value.is<Number>()) return call_library(builtin("numpy.round"), {{value, digits}, {}});
  const std::int64_t count = require_int64(digits);
  if (count < 0) give_up("the evaluator does not round to a negative number of digits");
  if (const std::optional<Int> integer = value.integer()) return *integer;
  int exponent = 0;
  std::frexp(require_real(value), &exponent);
  weigh(1000 + 40 * std::min<std::int64_t>(count, 400) + Cost{80} * std::abs(exponent));
  // Python rounds the exact decimal expansion, as formatting does.
  return to_float(make<String>(fmt::format("{:.{}f}", require_real(value), std::min<std::int64_t>(count, 400))));
}

/// As Python 3.12, it makes up for the rounding of its own floats, until it meets a number of another kind.
Value sum(const CallArguments& arguments) {
  arguments.allow(2, {"start"});
  Value total = arguments.find(1, "start").value_or(Int{0});
  double lost = 0;
  const auto settle = [&] {
    if (lost != 0 && std::isfinite(lost)) total = *total.as<double>() + lost;
    lost = 0;
  };
  for (const Value& item : items_of(arguments.require(0))) {
    if (total.is<String>()) give_up("sum() does not join strings");
    if (total.is<double>() && item.is<double>()) {
      const double a = *total.as<double>();
      const double b = *item.as<double>();
      lost += std::fabs(a) >= std::fabs(b) ? a - (a + b) + b : b - (a + b) + a;
    } else if (!item.is<Int>() && !item.is<bool>()) {
      settle();
    }
    weigh(50);
    total = binary(ast::BinaryOp::Add, total, item);
    if (total.is<Sequence>()) spend(std::ssize(total.as<Sequence>()->items) / 16);
  }
  settle();
  return total;
}

Value dictionary(const CallArguments& arguments) {
  if (arguments.positional.size() > 1) give_up("dict() takes at most one positional argument");
  Value dict = make<Dict>();
  for (const Value& source : arguments.positional) {
    for (const Value& item : items_of(source)) {
      const Values pair = source.is<Dict>() ? Values{item, subscript(source, item)} : items_of(item);
      if (pair.size() != 2) give_up("dict() takes pairs");
      store(dict, pair.front(), pair.back());
    }
  }
  for (const auto& [name, value] : arguments.keywords) store(dict, make<String>(name.str()), value);
  return dict;
}

}  // namespace

void add_python_functions(NativeTable& table) {
  using Args = const CallArguments&;
  table["print"] = [](Args a) {
    a.allow(SIZE_MAX, {"sep", "end", "flush"});
    for (const Value& value : a.positional) {
      // It may hold an instance, whose `__str__` would run.
      if (value.is<Object>() && !value.is<String>() && !value.is<Array>()) give_up("the evaluator does not print");
    }
    return Value();
  };
  table["tuple"] = [](Args a) { return make<Tuple>(optional_items(a)); };
  table["list"] = [](Args a) { return make<List>(optional_items(a)); };
  table["min"] = [](Args a) { return extreme(a, ast::CompareOp::Lt); };
  table["max"] = [](Args a) { return extreme(a, ast::CompareOp::Gt); };
  table["abs"] = [](Args a) { return absolute(a.only()); };
  table["bool"] = [](Args a) { return truth(a.only()); };
  table["float"] = [](Args a) { return to_float(a.only()); };
  table["int"] = [](Args a) { return to_int(a.only()); };
  for (const std::string name : {"abs", "float", "int"}) {
    table[name] = [plain = table[name], method = "__" + name + "__"](Args a) {
      const std::optional<Value> own = call_special(a.only(), method, {});
      return own ? *own : plain(a);
    };
  }
  table["round"] = rounded;
  table["dict"] = dictionary;
  table["slice"] = [](Args a) {
    a.allow(3);
    if (a.positional.size() == 1) return make<Slice>(Value(), a.only(), Value());
    return make<Slice>(a.require(0), a.require(1), a.find(2, "").value_or(Value()));
  };
  table["any"] = [](Args a) { return any_item(a.only(), truth); };
  table["all"] = [](Args a) { return !any_item(a.only(), std::not_fn(truth)); };
  table["len"] = [](Args a) -> Value {
    if (const std::optional<Value> own = call_special(a.only(), "__len__", {})) return to_int(*own);
    const Value value = a.only();
    if (has_rows(value)) return Int{value.as<Array>()->description().shape.front()};
    if (value.is<String>()) {
      spend(std::ssize(value.as<String>()->text) / 256);
      return Int{character_count(value.as<String>()->text)};
    }
    if (value.is<Iterator>()) give_up("an iterator has no length");
    if (value.is<DictView>()) return Int{value.as<DictView>()->size()};
    if (value.is<Set>()) return Int{value.as<Set>()->items.size()};
    if (value.is<Dict>()) return Int{value.as<Dict>()->entries.size()};
    return Int{value.is<Sequence>() ? value.as<Sequence>()->items.size() : items_of(value).size()};
  };
  table["str"] = [](Args a) { return make<String>(str_of(a.only())); };
  table["complex"] = [](Args a) {
    a.allow(2);
    return Complex(require_real(a.require(0)), require_real(a.find(1, "").value_or(0.0)));
  };
  table["pow"] = [](Args a) {
    a.allow(2);
    return binary(ast::BinaryOp::Pow, a.require(0), a.require(1));
  };
  table["divmod"] = [](Args a) {
    a.allow(2);
    return make<Tuple>(Values{binary(ast::BinaryOp::FloorDiv, a.require(0), a.require(1)),
                              binary(ast::BinaryOp::Mod, a.require(0), a.require(1))});
  };
  table["sum"] = sum;
}

}  // namespace kukri::eval
