// Bools, integers, floats and complex numbers, with Numba's result types.
#include <algorithm>

#include "compiler/builtins/families/family.hpp"
#include "compiler/builtins/prelude/prelude.hpp"
#include "compiler/builtins/semantics/int65.hpp"
#include "compiler/builtins/semantics/numeric.hpp"
#include "compiler/builtins/semantics/operators.hpp"
#include "compiler/builtins/semantics/weak.hpp"
#include "compiler/types/merge.hpp"
#include "runtime/types/ranking.hpp"

namespace kukri::builtins {

using ast::BinaryOp;
using ast::CompareOp;
using ir::Op;
using ir::ValueId;

namespace {

/// Exponents up to this are multiplied out.
constexpr std::int64_t kLargestUnrolledExponent = 0x10000;

std::optional<Op> integer_op(BinaryOp op, bool is_signed) {
  switch (op) {
    case BinaryOp::Add: return Op::Add;
    case BinaryOp::Sub: return Op::Sub;
    case BinaryOp::Mult: return Op::Mul;
    case BinaryOp::FloorDiv: return is_signed ? Op::FloorDiv : Op::UDiv;
    case BinaryOp::Mod: return is_signed ? Op::FloorMod : Op::URem;
    case BinaryOp::LShift: return Op::Shl;
    case BinaryOp::RShift: return is_signed ? Op::AShr : Op::LShr;
    case BinaryOp::BitAnd: return Op::And;
    case BinaryOp::BitOr: return Op::Or;
    case BinaryOp::BitXor: return Op::Xor;
    default: return std::nullopt;
  }
}

Val real_power(Context& c, const Val& x, const Val& y) {
  const auto is = [&](double value) { return c.b.function().same_value(y.id(), real_constant(c, y.type, value).id()); };
  if (is(2)) return apply(c, Op::FMul, {x, x});
  if (is(0.5)) return call_prelude(c, "numbers.float_half_power", {x});
  // As in `size**-0.5`. A GPU would call its library in each pass of a loop.
  const std::optional<std::uint64_t> base = c.b.function().constant(x.id());
  const std::optional<std::uint64_t> exponent = c.b.function().constant(y.id());
  if (base && exponent && x.type.is(Scalar::Float64) && float_value(*base, Repr::F64) > 0)
    return real_constant(c, x.type, std::pow(float_value(*base, Repr::F64), float_value(*exponent, Repr::F64)));
  if (c.options.fastmath && x.type.is(Scalar::Float32)) return call_libdevice(c, "fast_powf", {x, y});
  return call_prelude(c, "numbers.float_power", {x, y});
}

std::optional<Val> real_operation(Context& c, BinaryOp op, const Val& x, const Val& y) {
  const auto emit = [&](Op which, std::int64_t imm = 0) { return apply(c, which, {x, y}, imm); };
  switch (op) {
    case BinaryOp::Add: return emit(Op::FAdd);
    case BinaryOp::Sub: return emit(Op::FSub);
    case BinaryOp::Mult: return emit(Op::FMul);
    case BinaryOp::Div: return emit(Op::FDiv, c.options.fastmath && x.type.is(Scalar::Float32) ? ir::kApproximate : 0);
    case BinaryOp::Mod: return call_prelude(c, "numbers.float_modulo", {x, y});
    case BinaryOp::FloorDiv: return call_prelude(c, "numbers.float_floor_divide", {x, y});
    case BinaryOp::Pow: return real_power(c, x, y);
    default: return std::nullopt;
  }
}

Val complex_product(Context& c, const Val& x, const Val& y) {
  const auto times = [&](int i, int j) { return c.b.op(Op::FMul, {x.parts[i], y.parts[j]}); };
  const ValueId real = c.b.op(Op::FSub, {times(0, 0), times(1, 1)});
  if (x.parts != y.parts) return {x.type, {real, c.b.op(Op::FAdd, {times(0, 1), times(1, 0)})}};
  // A square's two cross terms are equal. Doubling is exact, so it fuses with a sum that follows at no cost.
  return {x.type, {real, c.b.op(Op::FMul, {times(0, 1), c.b.real(c.b.type_of(real), 2)})}};
}

/// Two products are enough. Each adds the zero that the other part times 0 would be, whose sign picks a branch cut's
/// side.
Val scale_complex(Context& c, const Val& z, const Val& factor) {
  const ValueId by = convert_id(c, factor, real_part(z.type.scalar()));
  const auto zero_like = [&](ValueId part) { return c.b.op(Op::CopySign, {c.b.real(c.b.type_of(by), 0), part}); };
  const ValueId real = c.b.op(Op::Fma, {z.parts[0], by, c.b.op(Op::FNeg, {zero_like(z.parts[1])})});
  return {z.type, {real, c.b.op(Op::Fma, {z.parts[1], by, zero_like(z.parts[0])})}};
}

std::optional<Val> complex_operation(Context& c, BinaryOp op, const Val& left, const Val& right, Scalar type) {
  const Val x = convert(c, left, type);
  const Val y = convert(c, right, type);
  const auto of = [&](Op which, int i, int j) { return c.b.op(which, {x.parts[i], y.parts[j]}); };
  switch (op) {
    case BinaryOp::Add: return Val{x.type, {of(Op::FAdd, 0, 0), of(Op::FAdd, 1, 1)}};
    case BinaryOp::Sub: return Val{x.type, {of(Op::FSub, 0, 0), of(Op::FSub, 1, 1)}};
    case BinaryOp::Mult:
      if (!left.type.is_complex()) return scale_complex(c, y, part_of(c, x, 0));
      return right.type.is_complex() ? complex_product(c, x, y) : scale_complex(c, x, part_of(c, y, 0));
    case BinaryOp::Div:
      if (!right.type.is_complex()) return call_prelude(c, "numbers.complex_over_real", {x, part_of(c, y, 0)});
      return call_prelude(c, "numbers.complex_divide", {x, y});
    case BinaryOp::Pow: return call_prelude(c, "numbers.complex_power", {x, y});
    default: return std::nullopt;
  }
}

Val power_by_squaring(Context& c, Val base, std::int64_t exponent) {
  std::optional<Val> result;
  for (; exponent > 0; exponent >>= 1) {
    if ((exponent & 1) != 0) result = result ? binary(c, BinaryOp::Mult, *result, base) : base;
    if (exponent > 1) base = binary(c, BinaryOp::Mult, base, base);
  }
  return result ? *result : real_constant(c, base.type, 1);
}

/// A number to an integer power.
Val whole_power(Context& c, const Val& left, const Val& exponent) {
  const Scalar from = left.type.scalar();
  const bool keeps_width = is_float(from) || (is_complex(from) && exponent.type.is_weak());
  Scalar type = keeps_width ? std::max(from, Scalar::Float32) : arithmetic_type(from, exponent.type.scalar());
  // Numba's ranking happens to pick its (float32, int32) case here.
  if (from == Scalar::Bool && exponent.type.is(Scalar::Int32)) type = Scalar::Float32;
  const Val base = convert(c, left, needs_int65(BinaryOp::Pow, left.type, exponent.type) ? Type::int65() : type);
  const Scalar count_type = is_unsigned(exponent.type.scalar()) ? Scalar::UInt64 : Scalar::Int64;
  const Val count = exponent.type.is_int65() ? exponent : convert(c, exponent, count_type);
  const std::int64_t known = c.b.known(clamped_to_int64(c, count)).value_or(INT64_MAX);
  if (known >= 0 && known <= kLargestUnrolledExponent) return power_by_squaring(c, base, known);
  if (is_complex(type)) return call_prelude(c, "numbers.complex_power", {base, convert(c, count, type)});
  // Past these, the power can overflow where its reciprocal is still a number.
  if (is_float(type) && (known == -1 || known == -2))
    return binary(c, BinaryOp::Div, real_constant(c, type, 1), power_by_squaring(c, base, -known));
  return call_prelude(c, is_float(type) ? "numbers.float_whole_power" : "numbers.integer_power", {base, count});
}

std::optional<Val> number_operation(Context& c, BinaryOp op, const Vals& given) {
  if (op == BinaryOp::Pow && is_whole(given[1].type.scalar())) return whole_power(c, given[0], given[1]);
  Vals operands = settle_weak(c, given);
  const bool is_shift = op == BinaryOp::LShift || op == BinaryOp::RShift;
  if (is_shift && operands[1].type.is_int65()) operands[1].parts[0] = clamped_to_int64(c, operands[1]);
  const Val& left = operands[0];
  const Val& right = operands[1];
  const Scalar a = left.type.scalar();
  const Scalar b = right.type.scalar();
  if (op != BinaryOp::Div && needs_int65(op, left.type, right.type)) return int65_operation(c, op, left, right);
  Scalar type = arithmetic_type(a, b);
  const bool logical = op == BinaryOp::BitAnd || op == BinaryOp::BitOr || op == BinaryOp::BitXor;
  if (logical && a == Scalar::Bool && b == Scalar::Bool) type = Scalar::Bool;
  if (is_whole(type) && is_shift) type = arithmetic_type(a, a);
  if (is_whole(type) && op == BinaryOp::Div) type = Scalar::Float64;
  if (is_half(type) && (op == BinaryOp::Pow || op == BinaryOp::FloorDiv || op == BinaryOp::Mod)) type = Scalar::Float32;
  if (is_complex(type)) return complex_operation(c, op, left, right, type);
  const Val x = convert(c, left, type);
  const Val y = convert(c, right, type);
  if (is_float(type)) return real_operation(c, op, x, y);
  const std::optional<Op> which = integer_op(op, is_signed(type));
  return which ? std::optional(Val{type, {c.b.op(*which, {x.id(), y.id()})}}) : std::nullopt;
}

std::optional<Val> number_binary(Context& c, BinaryOp op, const Val& left, const Val& right) {
  std::optional<Val> result = number_operation(c, op, {left, right});
  if (result && left.type.is_weak() && right.type.is_weak()) return weak(*result);
  return result;
}

std::optional<Val> number_unary(Context& c, ast::UnaryOp op, const Val& operand) {
  if (operand.type.is_int65()) return int65_unary(c, op, operand);
  ir::Builder& b = c.b;
  Val x = operand;
  const Scalar type = x.type.scalar();
  if (!is_whole(type)) {
    if (op == ast::UnaryOp::Invert) return std::nullopt;
    for (ValueId& part : x.parts) part = op == ast::UnaryOp::USub ? b.op(Op::FNeg, {part}) : part;
    return x;
  }
  if (type == Scalar::Bool && op == ast::UnaryOp::Invert) return bool_val(b.negation(x.id()));
  if (type == Scalar::Bool) x = convert(c, x, Scalar::Int64);
  // The operation acts at the operand's width, and only then widens.
  const Repr repr = b.type_of(x.id());
  if (op == ast::UnaryOp::USub) x.parts = {b.op(Op::Sub, {b.constant(repr, 0), x.id()})};
  if (op == ast::UnaryOp::Invert) x.parts = {b.op(Op::Xor, {x.id(), b.constant(repr, ~std::uint64_t{0})})};
  return x.type.is_weak() ? x : convert(c, x, arithmetic_type(type, type));
}

Op integer_comparison(CompareOp op, bool is_signed) {
  switch (op) {
    case CompareOp::Eq: return Op::Eq;
    case CompareOp::Lt: return is_signed ? Op::SLt : Op::ULt;
    default: return is_signed ? Op::SLe : Op::ULe;
  }
}

Op float_comparison(CompareOp op) {
  switch (op) {
    case CompareOp::Eq: return Op::FEq;
    case CompareOp::Lt: return Op::FLt;
    default: return Op::FLe;
  }
}

ValueId compare_integers(Context& c, CompareOp op, const Val& x, const Val& y) {
  if (mixes_signs(x.type, y.type)) return compare_int65(c, op, x, y);
  const Scalar type = promote(x.type.scalar(), y.type.scalar());
  return c.b.op(integer_comparison(op, is_signed(type)), {convert_id(c, x, type), convert_id(c, y, type)});
}

std::optional<ValueId> compare_numbers(Context& c, CompareOp op, const Val& left, const Val& right) {
  const Vals settled = settle_weak(c, {left, right});
  const Scalar type = arithmetic_type(settled[0].type.scalar(), settled[1].type.scalar());
  if (is_integer(type)) return compare_integers(c, op, settled[0], settled[1]);
  if (is_complex(type) && op != CompareOp::Eq) return std::nullopt;
  const Val x = convert(c, settled[0], type);
  const Val y = convert(c, settled[1], type);
  const ValueId result = c.b.op(float_comparison(op), {x.id(), y.id()});
  return is_complex(type) ? c.b.op(Op::And, {result, c.b.op(Op::FEq, {x.parts[1], y.parts[1]})}) : result;
}

/// An int65 is an int64 to the program.
std::optional<ValueId> identical_numbers(Context& c, const Val& left, const Val& right) {
  if (!mixes_signs(left.type, right.type) || strong(left.type) != strong(right.type)) return std::nullopt;
  return compare_int65(c, CompareOp::Eq, left, right);
}

ValueId number_truth(Context& c, const Val& number) {
  return number.type.is_int65() ? c.b.op(Op::Ne, {number.id(), c.b.i64(0)}) : is_nonzero(c, number);
}

void refuse_loop_over_number(const Context& c, Type type) {
  refuse_loop(c, type, type.is_integer() ? "to count up to it, use range()" : "");
}

ValueId convert_real(ir::Builder& b, ValueId value, Scalar from, Scalar to) {
  const Repr repr = repr_of(to);
  if (from == to) return value;
  if (is_float(from) && is_float(to)) {
    // The two 16-bit floats meet in float32, which holds both.
    if (byte_size(from) == byte_size(to)) value = b.emit(Op::FloatCast, Repr::F32, {value});
    return b.emit(Op::FloatCast, repr, {value});
  }
  if (is_float(to)) return b.emit(is_signed(from) ? Op::SignedToFloat : Op::UnsignedToFloat, repr, {value});
  // The GPU has no conversion from a float to 8 bits: it converts to 16 and keeps the low byte.
  if (is_float(from))
    value = b.emit(is_signed(to) ? Op::FloatToSigned : Op::FloatToUnsigned, std::max(repr, Repr::I16), {value});
  return b.resize(value, repr, is_signed(from));
}

Val convert_number(Context& c, const Val& value, Type to) {
  if (to.is(Scalar::Bool)) return bool_val(truth(c, value));
  if (to.is_int65()) return to_int65(c, value);
  Val result{to, {}};
  const Scalar real = real_part(to.scalar());
  if (value.type.is_int65()) {
    result.parts = {is_float(real) ? int65_to_float(c, value, real) : c.b.resize(value.id(), repr_of(real), true)};
  } else {
    for (const ValueId part : value.parts)
      result.parts.push_back(convert_real(c.b, part, real_part(value.type.scalar()), real));
  }
  if (result.parts.size() < to.parts().size()) result.parts.push_back(c.b.constant(to.parts().back(), 0));
  return result;
}

}  // namespace

Scalar arithmetic_type(Scalar a, Scalar b) {
  if (is_whole(a) && is_whole(b)) return is_unsigned(a) && is_unsigned(b) ? Scalar::UInt64 : Scalar::Int64;
  for (const Scalar type : {is_whole(a) ? b : a, Scalar::Float32, Scalar::Float64, Scalar::Complex64}) {
    if (conversion(a, type) <= Conversion::Safe && conversion(b, type) <= Conversion::Safe) return type;
  }
  return Scalar::Complex128;
}

constinit const Family kNumberFamily = {
    .entry_prefix = "number",
    // The lowest, so the operators below see only numbers.
    .priority = -1,
    .unary = number_unary,
    .binary = number_binary,
    .compare = compare_numbers,
    .identical = identical_numbers,
    .truth = number_truth,
    .require_iterable = refuse_loop_over_number,
    .convert = convert_number,
    .hints = {.index = "it is one number; if it came from an array, that has one index too many"},
};

}  // namespace kukri::builtins
