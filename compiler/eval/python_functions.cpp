// Python's builtin functions and the methods of its containers. Iterators are computed at once, as tuples.
#include <algorithm>
#include <cmath>

#include "compiler/eval/library.hpp"
#include "compiler/eval/operators.hpp"

namespace kukri::eval {
namespace {

Values optional_items(const CallArguments& arguments) {
  arguments.allow(1);
  return arguments.positional.empty() ? Values() : items_of(arguments.positional.front());
}

Value range(const CallArguments& arguments) {
  arguments.allow(3);
  const bool one = arguments.positional.size() == 1;
  const Int start = one ? 0 : require_int64(arguments.require(0));
  const Int stop = require_int64(arguments.require(one ? 0 : 1));
  const Int step = require_int64(arguments.find(2, "").value_or(Int{1}));
  if (step == 0) give_up("a range's step cannot be zero");
  require_room((stop - start) / step);
  Values items;
  for (Int i = start; step > 0 ? i < stop : i > stop; i += step) items.emplace_back(i);
  return make<Tuple>(std::move(items));
}

Value extreme(const CallArguments& arguments, ast::CompareOp better) {
  arguments.allow(SIZE_MAX);
  const Values items = arguments.positional.size() == 1 ? items_of(arguments.positional.front()) : arguments.positional;
  if (items.empty()) give_up("an empty sequence has no least or greatest item");
  Value best = items.front();
  for (const Value& item : items) best = compare(better, item, best) ? item : best;
  return best;
}

Value zip(const CallArguments& arguments) {
  arguments.allow(SIZE_MAX);
  std::vector<Values> rows;
  for (std::size_t column = 0; column < arguments.positional.size(); ++column) {
    const Values items = items_of(arguments.positional[column]);
    rows.resize(column == 0 ? items.size() : std::min(rows.size(), items.size()));
    for (std::size_t row = 0; row < rows.size(); ++row) rows[row].push_back(items[row]);
  }
  Values tuples;
  for (Values& row : rows) tuples.push_back(make<Tuple>(std::move(row)));
  return make<Tuple>(std::move(tuples));
}

Value to_float(const Value& value) {
  if (!value.is<String>()) return require_real(value);
  const std::string& text = value.as<String>()->text;
  if (text != "inf" && text != "-inf" && text != "nan")
    give_up("the evaluator cannot read a float from {}", value.describe());
  return text == "nan" ? double{NAN} : std::copysign(double{INFINITY}, text == "inf" ? 1 : -1);
}

Value absolute(const Value& value) {
  if (value.is<Array>() || value.is<Number>()) return call_library(builtin("numpy.abs"), {{value}, {}});
  if (value.is<Complex>()) return std::abs(*value.as<Complex>());
  return unary(std::signbit(require_real(value)) ? ast::UnaryOp::USub : ast::UnaryOp::UAdd, value);
}

std::optional<Native::Body> list_method(const std::shared_ptr<List>& self, Name name) {
  if (name != "append" && name != "extend") return std::nullopt;
  return [self, name](const CallArguments& a) {
    a.allow(1);
    // An unknown item does not make the rest of the list unknown.
    const Values added = name == "append" && !a.positional.empty() ? a.positional : items_of(a.require(0));
    require_room(self->items.size() + added.size());
    self->items.insert(self->items.end(), added.begin(), added.end());
    return Value();
  };
}

std::optional<Native::Body> dict_method(const Value& self, Name name) {
  if (name == "get") {
    return [self](const CallArguments& a) {
      a.allow(2);
      return compare(ast::CompareOp::In, a.require(0), self) ? subscript(self, a.require(0))
                                                             : a.find(1, "").value_or(Value());
    };
  }
  if (name != "keys" && name != "values" && name != "items") return std::nullopt;
  return [self, name](const CallArguments& a) {
    a.allow(0);
    Values items;
    for (const auto& [key, value] : self.as<Dict>()->entries) {
      items.push_back(name == "keys" ? key : name == "values" ? value : make<Tuple>(Values{key, value}));
    }
    return make<Tuple>(std::move(items));
  };
}

}  // namespace

void add_python_functions(NativeTable& table) {
  using Args = const CallArguments&;
  table["range"] = range;
  table["zip"] = zip;
  table["print"] = [](Args) { return Value(); };
  table["tuple"] = [](Args a) { return make<Tuple>(optional_items(a)); };
  table["list"] = [](Args a) { return make<List>(optional_items(a)); };
  table["min"] = [](Args a) { return extreme(a, ast::CompareOp::Lt); };
  table["max"] = [](Args a) { return extreme(a, ast::CompareOp::Gt); };
  table["abs"] = [](Args a) { return absolute(a.only()); };
  table["bool"] = [](Args a) { return truth(a.only()); };
  table["float"] = [](Args a) { return to_float(a.only()); };
  table["int"] = [](Args a) { return whole_number(a.only(), std::trunc); };
  table["round"] = [](Args a) { return whole_number(a.only(), std::nearbyint); };
  table["any"] = [](Args a) { return std::ranges::any_of(items_of(a.only()), truth); };
  table["all"] = [](Args a) { return std::ranges::all_of(items_of(a.only()), truth); };
  table["len"] = [](Args a) -> Value {
    const Value value = a.only();
    if (value.is<Array>() && !value.as<Array>()->outline().shape.empty())
      return Int{value.as<Array>()->outline().shape.front()};
    return Int{value.is<Sequence>() ? value.as<Sequence>()->items.size() : items_of(value).size()};
  };
  table["str"] = [](Args a) {
    const std::optional<std::string> text = to_text(a.only());
    if (!text) give_up("the evaluator does not know the text of {}", a.only().describe());
    return make<String>(*text);
  };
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
  table["sum"] = [](Args a) {
    a.allow(2, {"start"});
    Value total = a.find(1, "start").value_or(Int{0});
    for (const Value& item : items_of(a.require(0))) total = binary(ast::BinaryOp::Add, total, item);
    return total;
  };
  table["reversed"] = [](Args a) {
    const Values items = items_of(a.only());
    return make<Tuple>(Values(items.rbegin(), items.rend()));
  };
  table["enumerate"] = [](Args a) {
    a.allow(2, {"start"});
    Int index = require_int64(a.find(1, "start").value_or(Int{0}));
    Values pairs;
    for (const Value& item : items_of(a.require(0))) pairs.push_back(make<Tuple>(Values{index++, item}));
    return make<Tuple>(std::move(pairs));
  };
  table["dict"] = [](Args a) {
    if (!a.positional.empty()) give_up("the evaluator's dict() takes only keywords");
    Value dict = make<Dict>();
    for (const auto& [name, value] : a.keywords) store(dict, make<String>(name.str()), value);
    return dict;
  };
}

std::optional<Value> python_method(const Value& self, Name name) {
  std::optional<Native::Body> body;
  if (self.is<List>()) body = list_method(self.share<List>(), name);
  if (self.is<Dict>()) body = dict_method(self, name);
  if (!body) return std::nullopt;
  return make<Native>("the method '" + name.str() + "'", std::move(*body));
}

}  // namespace kukri::eval
