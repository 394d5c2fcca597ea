#include <utility>

#include "compiler/builtins/prelude/prelude.hpp"
#include "compiler/builtins/semantics/int65.hpp"
#include "compiler/builtins/semantics/nulls.hpp"
#include "compiler/builtins/semantics/numeric.hpp"
#include "compiler/builtins/semantics/operators.hpp"
#include "compiler/builtins/semantics/own_methods.hpp"
#include "compiler/builtins/semantics/times.hpp"
#include "compiler/builtins/semantics/weak.hpp"
#include "compiler/source/limits.hpp"
#include "compiler/values/special_methods.hpp"
#include "runtime/types/ranking.hpp"

namespace kukri::builtins {

using ast::BinaryOp;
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

/// The bit operators keep a flag in its class, and so does an IntFlag's with a Python integer.
std::optional<Val> flag_operation(Context& c, BinaryOp op, const Val& left, const Val& right) {
  if (op != BinaryOp::BitAnd && op != BinaryOp::BitOr && op != BinaryOp::BitXor) return std::nullopt;
  const Type flag = left.type.is(TypeKind::Enum) ? left.type : right.type;
  const auto suits = [&](const Val& side) {
    const bool is_mask = side.type.is(Scalar::Int64) && c.b.known(side.id()).value_or(-1) >= 0;
    return side.type == flag || (is_mask && flag.is_int_enum());
  };
  const bool is_flag = flag.enum_base() == EnumBase::Flag || flag.enum_base() == EnumBase::IntFlag;
  if (!is_flag || flag.element().item_size() != 8 || !suits(left) || !suits(right)) return std::nullopt;
  return Val{flag, {binary(c, op, int64_val(left.id()), int64_val(right.id())).id()}};
}

std::optional<Val> tuple_operation(Context& c, BinaryOp op, const Val& left, const Val& right) {
  Vals members = members_of(left);
  Vals added;
  std::int64_t times = 1;
  if (op == BinaryOp::Add && right.type.is(TypeKind::Tuple)) {
    added = members_of(right);
  } else if (op == BinaryOp::Mult && right.type.is_integer()) {
    added = std::exchange(members, {});
    times =
        std::min<std::int64_t>(require_constant_integer(c, right, "the number of repeats"), limits::kTupleMembers + 1);
  } else {
    return std::nullopt;
  }
  if (std::ssize(members) + times * std::ssize(added) > limits::kTupleMembers) {
    c.error(Code::Limit, "this tuple is past the limit of {} members", limits::kTupleMembers).raise();
  }
  for (; times > 0; --times) members.insert(members.end(), added.begin(), added.end());
  return tuple_of(members);
}

/// Python inverts only the bits up to the class's highest.
Val invert_flag(Context& c, const Val& flag) {
  const std::int64_t all = flag.type.count();
  if (all < 0)
    c.error(Code::Operands, "a kernel has no '~' for {}, which has a negative member", flag.type.str()).raise();
  c.raise_if(c.b.op(Op::ULt, {c.b.i64(all), flag.id()}), "ValueError",
             fmt::format("a kernel cannot invert a {} that has bits above those of its members", flag.type.str()));
  return {flag.type, {c.b.op(Op::Xor, {flag.id(), c.b.i64(all)})}};
}

}  // namespace

Scalar arithmetic_type(Scalar a, Scalar b) {
  if (is_whole(a) && is_whole(b)) return is_unsigned(a) && is_unsigned(b) ? Scalar::UInt64 : Scalar::Int64;
  for (const Scalar type : {is_whole(a) ? b : a, Scalar::Float32, Scalar::Float64, Scalar::Complex64}) {
    if (conversion(a, type) <= Conversion::Safe && conversion(b, type) <= Conversion::Safe) return type;
  }
  return Scalar::Complex128;
}

void refuse_operands(const Context& c, std::string_view symbol, Type left, Type right) {
  if (left.is(TypeKind::Array) || right.is(TypeKind::Array)) {
    c.error(Code::NeedsHeap, "'{}' on {} and {} would make a new array, which a kernel cannot", symbol, left.str(),
            right.str())
        .help("index the array, or loop over its elements")
        .raise();
  }
  c.error(Code::Operands, "'{}' is not defined for {} and {}", symbol, left.str(), right.str()).raise();
}

Val binary(Context& c, BinaryOp op, const Val& left, const Val& right) {
  if (may_be_null(left.type) || may_be_null(right.type))
    return propagate_nulls(c, {left, right}, [&](Context&, const Vals& a) { return binary(c, op, a[0], a[1]); });
  if (!left.type.is_number() || !right.type.is_number()) {
    refuse_own_methods(c, left.type, values::left_methods(op));
    refuse_own_methods(c, right.type, values::right_methods(op));
    if (const std::optional<Val> flags = flag_operation(c, op, left, right)) return *flags;
  }
  const Val x = operand_of(c, left);
  const Val y = operand_of(c, right);
  std::optional<Val> result;
  if (x.type.is_number() && y.type.is_number()) result = number_operation(c, op, {x, y});
  if (x.type.is(TypeKind::Tuple)) result = tuple_operation(c, op, x, y);
  if (op == BinaryOp::Mult && x.type.is_integer() && y.type.is(TypeKind::Tuple)) result = tuple_operation(c, op, y, x);
  if (x.type.is_time() || y.type.is_time()) result = time_operation(c, op, x, y);
  if (!result) refuse_operands(c, symbol_of(op), left.type, right.type);
  return x.type.is_weak() && y.type.is_weak() ? weak(*result) : *result;
}

Val unary(Context& c, ast::UnaryOp op, const Val& operand) {
  ir::Builder& b = c.b;
  if (op == ast::UnaryOp::Not) return bool_val(b.negation(truth(c, operand)));
  if (may_be_null(operand.type))
    return propagate_nulls(c, {operand}, [&](Context&, const Vals& a) { return unary(c, op, a[0]); });
  if (op == ast::UnaryOp::Invert && operand.type.enum_base() == EnumBase::IntFlag) return invert_flag(c, operand);
  Val x = operand_of(c, operand);
  if (x.type.is_int65()) return int65_unary(c, op, x);
  if (x.type.is(TypeKind::Timedelta) && op != ast::UnaryOp::Invert)
    return op == ast::UnaryOp::USub ? negate_time(c, x) : x;
  if (!x.type.is_number() || (op == ast::UnaryOp::Invert && !is_whole(x.type.scalar()))) {
    c.error(Code::Operands, "'{}' is not defined for {}", symbol_of(op), operand.type.str()).raise();
  }
  const Scalar type = x.type.scalar();
  if (!is_whole(type)) {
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

}  // namespace kukri::builtins
