// Arithmetic on whole arrays, which gives a small array.
#include <algorithm>

#include "compiler/builtins/semantics/numeric.hpp"
#include "compiler/builtins/semantics/operators.hpp"
#include "compiler/builtins/semantics/small.hpp"
#include "compiler/types/merge.hpp"

namespace kukri::builtins {
namespace {

using ast::BinaryOp;

/// Bools, integers, floats and complex numbers, from 0.
int kind_of(Scalar type) { return is_complex(type) ? 3 : is_float(type) ? 2 : type != Scalar::Bool ? 1 : 0; }

bool holds_numbers(Type type) {
  if (type.is(TypeKind::Array)) return type.element().is_number();
  if (type.is(TypeKind::Tuple)) return std::ranges::all_of(type.members(), holds_numbers);
  return type.is_number() || acts_as_number(type) || is_small(type);
}

const char* ufunc_for(BinaryOp op) {
  switch (op) {
    case BinaryOp::Add: return "numpy.add";
    case BinaryOp::Sub: return "numpy.subtract";
    case BinaryOp::Mult: return "numpy.multiply";
    case BinaryOp::Div: return "numpy.divide";
    case BinaryOp::FloorDiv: return "numpy.floor_divide";
    case BinaryOp::Mod: return "numpy.remainder";
    case BinaryOp::Pow: return "numpy.power";
    case BinaryOp::LShift: return "numpy.left_shift";
    case BinaryOp::RShift: return "numpy.right_shift";
    case BinaryOp::BitAnd: return "numpy.bitwise_and";
    case BinaryOp::BitOr: return "numpy.bitwise_or";
    default: return "numpy.bitwise_xor";
  }
}

/// Where NumPy would raise OverflowError, the result is widened instead.
bool overflows(const Context& c, const Small& number, Scalar type) {
  const std::optional<values::Value> known = lower(c, number.items.front());
  const std::optional<Number> given = known ? known->number() : std::nullopt;
  return given && is_integer(type) && values::Value(given->to(type)).integer() != known->integer();
}

}  // namespace

Shape broadcast_shape(const Context& c, std::span<const Small> operands) {
  Shape shape;
  for (const Small& each : operands) {
    const Shape before = shape;
    if (each.shape.size() > shape.size()) shape.insert(shape.begin(), each.shape.size() - shape.size(), 1);
    auto extent = shape.end() - each.rank();
    for (const std::int64_t own : each.shape) {
      if (*extent != own && *extent != 1 && own != 1) {
        c.error(Code::Shape, "operands could not be broadcast together with shapes {} and {}", shape_text(before),
                shape_text(each.shape))
            .raise();
      }
      if (own != 1) *extent = own;
      ++extent;
    }
  }
  return shape;
}

Small broadcast_into(Context& c, const Val& value, const Shape& shape, Scalar element) {
  Small given = small_of(c, value);
  while (given.shape.size() > shape.size() && given.shape.front() == 1) given.shape.erase(given.shape.begin());
  const auto fits = [](std::int64_t own, std::int64_t wanted) { return own == wanted || own == 1; };
  if (given.shape.size() > shape.size() ||
      !std::ranges::equal(given.shape, std::span(shape).last(given.shape.size()), fits))
    c.error(Code::Shape, "could not broadcast an array of shape {} into shape {}", shape_text(given.shape),
            shape_text(shape))
        .raise();
  return Small::of(c, element, shape, [&](const Shape& position) { return given.at(position); });
}

Scalar result_type(std::span<const Small> operands) {
  std::optional<Scalar> strong, weak;
  for (const Small& each : operands) {
    std::optional<Scalar>& widest = each.is_weak ? weak : strong;
    widest = promote(widest.value_or(each.element), each.element);
  }
  if (!strong || !weak) return strong.value_or(weak.value_or(Scalar::Float64));
  if (kind_of(*weak) <= kind_of(*strong)) return *strong;
  return is_float(*strong) ? weak_beside(*weak, *strong) : *weak;
}

Val map_elements(Context& c, const Vals& operands, const Emit& emit) {
  std::vector<Small> inputs;
  for (const Val& operand : operands) inputs.push_back(small_of(c, operand));
  Scalar type = result_type(inputs);
  for (const Small& each : inputs) {
    if (each.is_weak && overflows(c, each, type)) type = promote(type, each.element);
  }
  // A uint64 and a signed integer would meet in float64, where they do not compare exactly.
  const bool are_whole = std::ranges::all_of(inputs, is_whole, &Small::element);
  for (Small& each : inputs) {
    if (!are_whole || is_whole(type)) each = each.as(c, type);
  }
  Vals results;
  const Small positions = Small::of(c, Scalar::Bool, broadcast_shape(c, inputs), [&](const Shape& position) {
    Vals elements;
    for (const Small& each : inputs) elements.push_back(each.at(position));
    results.push_back(emit(c, elements));
    require(results.back().type.is_number(), "numbers");
    return bool_val(c.b.boolean(true));
  });
  const Type made = results.empty() ? type : results.front().type;
  return fresh(Small{type, positions.shape, results}.as(c, made.is_int65() ? Scalar::Float64 : made.scalar()).val());
}

std::optional<Val> array_unary(Context& c, ast::UnaryOp op, const Val& operand) {
  if (!holds_numbers(operand.type)) return std::nullopt;
  const bool is_logical =
      operand.type.is(Form::Small) ? operand.type.scalar() == Scalar::Bool : operand.type.element().is(Scalar::Bool);
  if (is_logical && op != ast::UnaryOp::Invert) return std::nullopt;
  return map_elements(
      c, {operand}, [op](Context& inner, const Vals& a) { return convert(inner, unary(inner, op, a[0]), a[0].type); });
}

std::optional<Val> array_binary(Context& c, BinaryOp op, const Val& left, const Val& right) {
  if (!holds_numbers(left.type) || !holds_numbers(right.type)) return std::nullopt;
  if (op == BinaryOp::MatMult) return call_builtin(c, "numpy.matmul", {left, right});
  // A float's whole power is multiplied out.
  if (op == BinaryOp::Pow && right.type.is_integer() && c.b.known(right.id())) {
    const Small base = small_of(c, left);
    if (!is_whole(base.element)) {
      return map_elements(c, {base.val()}, [&](Context& inner, const Vals& a) {
        return convert(inner, binary(inner, op, a[0], right), a[0].type);
      });
    }
  }
  return map_elements(c, {left, right}, [op](Context& inner, const Vals& a) {
    if (op == BinaryOp::Sub && a[0].type.is(Scalar::Bool))
      inner.error(Code::Operands, "'-' is not defined for arrays of bools").help("use '^', or convert them").raise();
    return call_builtin(inner, ufunc_for(op), a);
  });
}

std::optional<Val> compare_arrays(Context& c, ast::CompareOp op, const Val& left, const Val& right) {
  if ((!is_array_like(left.type) && !is_array_like(right.type)) || !holds_numbers(left.type) ||
      !holds_numbers(right.type))
    return std::nullopt;
  return map_elements(c, {left, right},
                      [op](Context& inner, const Vals& a) { return bool_val(compare(inner, op, a[0], a[1])); });
}

Val updated_small(Context& c, const Val& small, BinaryOp op, const Val& value) {
  const Small old = small_of(c, small);
  const Small result = small_of(c, binary(c, op, old.val(), value));
  if (result.shape != old.shape) {
    c.error(Code::Shape, "a result of shape {} does not fit an array of shape {}", shape_text(result.shape),
            shape_text(old.shape))
        .raise();
  }
  if (kind_of(result.element) > kind_of(old.element)) {
    c.error(Code::Conversion, "this gives {}, which NumPy does not store in place in an array of {}",
            name_of(result.element), name_of(old.element))
        .help("make the array of that type, as np.zeros(3) or np.array((1.0, 2.0)) do")
        .raise();
  }
  return result.as(c, old.element).val();
}

}  // namespace kukri::builtins
