// NumPy's functions that make an array from nothing or as a copy. Each gives a small array.
#include <cmath>

#include "compiler/builtins/library/arrays.hpp"
#include "compiler/builtins/semantics/numeric.hpp"
#include "compiler/builtins/semantics/operators.hpp"
#include "compiler/types/merge.hpp"

namespace kukri::builtins {
namespace {

using ast::BinaryOp;

Scalar element_or(Context& c, const Val& dtype, Scalar otherwise) {
  if (dtype.is_none()) return otherwise;
  const Type type = require_dtype(c, dtype);
  if (!type.is_number()) {
    c.error(Code::Arguments, "a small array is made of numbers, not of {}", type.str())
        .help("use cuda.local.array(shape, dtype)")
        .raise();
  }
  if (real_part(type.scalar()) == Scalar::Float64) c.unit.asks_for_float64 = true;
  return type.scalar();
}

Shape shape_argument(Context& c, const Val& given) {
  Shape shape;
  for (const Val& extent : given.type.is(TypeKind::Tuple) ? members_of(given) : Vals{given})
    shape.push_back(require_constant_integer(c, operand_of(c, extent), "the shape of a new array"));
  return shape;
}

Val number(Context& c, std::int64_t value) { return int64_val(c.b.i64(value)); }

Val filled(Context& c, const Shape& shape, Scalar element, const Val& value) {
  Val zeros = fresh(Small::of(c, element, shape, [&](const Shape&) { return number(c, 0); }).val());
  if (shape.empty()) return convert(c, value, element);
  return c.prepared(std::move(zeros),
                    [&](const Val& array) { set_item(c, array, lift(c, values::Ellipsis{}), value); });
}

Scalar element_of(Context& c, const Val& model) {
  const bool is_in_memory = model.type.is(TypeKind::Array) && model.type.element().is_number();
  return is_in_memory ? model.type.element().scalar() : small_of(c, model).element;
}

Val copy(Context& c, const Vals& a) {
  const Small source = small_of(c, a[0]);
  return fresh(source.as(c, a.size() > 1 ? element_or(c, a[1], source.element) : source.element).val());
}

Val as_array(Context& c, const Vals& a) {
  if (a[0].type.is(Form::Union)) return c.split(a[0], [&](const Val& each) { return as_array(c, {each, a[1]}); });
  const Val given = operand_of(c, a[0]);
  if (!is_array_like(given.type)) return copy(c, a);
  const Type element = given.type.is(TypeKind::Array) ? given.type.element() : Type(given.type.scalar());
  return a[1].is_none() || require_dtype(c, a[1]) == element ? given : copy(c, a);
}

Val eye(Context& c, const Vals& a) {
  const Shape shape = shape_argument(c, tuple_of({a[0], a[1].is_none() ? a[0] : a[1]}));
  const std::int64_t shift = a[2].is_none() ? 0 : require_constant_integer(c, a[2], "the diagonal");
  const auto item = [&](const Shape& at) { return number(c, at[1] - at[0] == shift ? 1 : 0); };
  return fresh(Small::of(c, element_or(c, a[3], Scalar::Float64), shape, item).val());
}

Val arange(Context& c, const Vals& a) {
  const Val start = a[1].is_none() ? number(c, 0) : real_operand(c, a[0]);
  const Val stop = real_operand(c, a[1].is_none() ? a[0] : a[1]);
  const Val step = a[2].is_none() ? number(c, 1) : real_operand(c, a[2]);
  const auto known = [&](const Val& bound) {
    return require_constant(c, bound, "a bound of np.arange").number().value_or(Number()).real();
  };
  require(known(step) != 0 && std::isfinite(known(stop) - known(start)), "finite bounds, and a step that is not 0");
  const double count = std::clamp(std::ceil((known(stop) - known(start)) / known(step)), 0.0, 1e18);
  const bool is_real = start.type.is_float() || stop.type.is_float() || step.type.is_float();
  const Scalar element = element_or(c, a[3], is_real ? Scalar::Float64 : Scalar::Int64);
  // NumPy steps by the distance between the first two elements, once they are converted.
  const Val first = convert(c, start, element);
  const Val distance = binary(c, BinaryOp::Sub, convert(c, binary(c, BinaryOp::Add, start, step), element), first);
  const auto item = [&](const Shape& at) {
    return binary(c, BinaryOp::Add, first,
                  binary(c, BinaryOp::Mult, convert(c, number(c, at[0]), distance.type), distance));
  };
  return fresh(Small::of(c, element, {static_cast<std::int64_t>(count)}, item).val());
}

Val linspace(Context& c, const Vals& a) {
  constexpr std::int64_t kUsualCount = 50;
  const std::int64_t count = a[2].is_none() ? kUsualCount : require_constant_integer(c, a[2], "the number of points");
  const bool has_end = a[3].is_none() || require_constant(c, a[3], "endpoint").integer() != 0;
  const std::vector<Small> ends = {small_of(c, number_operand(c, a[0])), small_of(c, number_operand(c, a[1]))};
  const Scalar type = is_whole(result_type(ends)) ? Scalar::Float64 : result_type(ends);
  const Val start = ends[0].as(c, type).val();
  Val stop = ends[1].as(c, type).val();
  const std::int64_t steps = std::max<std::int64_t>(has_end ? count - 1 : count, 1);
  const Val step = binary(c, BinaryOp::Div, binary(c, BinaryOp::Sub, stop, start), convert(c, number(c, steps), type));
  const auto item = [&](const Shape& at) {
    if (has_end && at[0] == steps) return stop;
    return binary(c, BinaryOp::Add, binary(c, BinaryOp::Mult, convert(c, number(c, at[0]), type), step), start);
  };
  const Scalar element = element_or(c, a[4], type);
  require(!is_whole(element), "a dtype of floats");
  return fresh(Small::of(c, element, {count}, item).val());
}

Val as_tuples(Context& c, const Small& array) {
  if (array.shape.empty()) return call_builtin(c, "number.item", {array.items.front()});
  Vals rows;
  for (std::int64_t i = 0; i < array.shape.front(); ++i)
    rows.push_back(as_tuples(c, small_of(c, get_item(c, array.val(), number(c, i)))));
  return tuple_of(rows);
}

void add_filled(Table& table, const std::string& name, const std::string& what, std::int64_t value) {
  table.add("numpy." + name, "(shape, dtype=None)", "A small array of " + what + ".",
            [value](Context& c, const Vals& a) {
              return filled(c, shape_argument(c, a[0]), element_or(c, a[1], Scalar::Float64), number(c, value));
            });
  table.add("numpy." + name + "_like", "(a, dtype=None)", "The same, in the shape of another.",
            [value](Context& c, const Vals& a) {
              return filled(c, shape_of(c, a[0]), element_or(c, a[1], element_of(c, a[0])), number(c, value));
            });
}

}  // namespace

void add_new_array_entries(Table& table) {
  add_filled(table, "zeros", "zeros", 0);
  add_filled(table, "empty", "elements that are yet to be set", 0);
  add_filled(table, "ones", "ones", 1);
  table.add("numpy.full", "(shape, fill_value, dtype=None)", "A small array of one value.",
            [](Context& c, const Vals& a) {
              return filled(c, shape_argument(c, a[0]), element_or(c, a[2], element_of(c, a[1])), a[1]);
            });
  table.add("numpy.full_like", "(a, fill_value, dtype=None)", "The same, in the shape of another.",
            [](Context& c, const Vals& a) {
              return filled(c, shape_of(c, a[0]), element_or(c, a[2], element_of(c, a[0])), a[1]);
            });
  table.add("numpy.array", "(object, dtype=None)", "A small array of nested tuples, lists or arrays.", copy);
  table.add("numpy.asarray", "(a, dtype=None)", "An array of that dtype itself, and otherwise as `np.array`.",
            as_array);
  add_function_and_method(table, "copy", "", "A copy, as a small array.", copy);
  add_function_and_method(table, "astype", ", dtype", "A converted copy, as a small array.", copy);
  table.add("array.tolist", "(self)", "The elements, in nested tuples.",
            [](Context& c, const Vals& a) { return as_tuples(c, small_of(c, a[0])); });
  table.add("numpy.eye", "(N, M=None, k=0, dtype=None)", "A small matrix with ones on a diagonal.", eye);
  table.add("numpy.identity", "(n, dtype=None)", "`np.eye(n)`.",
            [](Context& c, const Vals& a) { return eye(c, {a[0], Val(), Val(), a[1]}); });
  table.add("numpy.arange", "(start, stop=None, step=None, dtype=None)", "A small array, from constant bounds.",
            arange);
  table.add("numpy.linspace", "(start, stop, num=50, endpoint=True, dtype=None)", "A small array of even steps.",
            linspace);
}

}  // namespace kukri::builtins
