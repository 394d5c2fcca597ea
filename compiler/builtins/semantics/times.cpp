#include "compiler/builtins/semantics/times.hpp"

#include "compiler/builtins/prelude/prelude.hpp"
#include "compiler/builtins/semantics/int65.hpp"
#include "compiler/builtins/semantics/operators.hpp"
#include "runtime/types/times.hpp"

namespace kukri::builtins {

using ast::BinaryOp;
using ir::Op;
using ir::ValueId;

namespace {

ValueId rescale(Context& c, ValueId count, std::string_view from, std::string_view to) {
  if (const std::optional<TimeScale> scale = time_scale(from, to)) {
    return scale->divisor > 1 ? c.b.op(Op::FloorDiv, {count, c.b.i64(scale->divisor)})
                              : c.b.op(Op::Mul, {count, c.b.i64(scale->multiplier)});
  }
  const bool from_calendar = is_calendar_unit(from);
  const Val crossed = call_prelude(c, from_calendar ? "calendar.days_from_months" : "calendar.months_from_days",
                                   {int64_val(rescale(c, count, from, from_calendar ? "M" : "D"))});
  return rescale(c, crossed.id(), from_calendar ? "D" : "M", to);
}

Val time_unless(Context& c, Type type, ValueId invalid, ValueId count) {
  return {type, {c.b.select(invalid, c.b.i64(kNotATime), count)}};
}

/// Two times as counts of one unit.
struct Pair {
  std::string unit;
  ValueId x, y;
  ValueId invalid;  ///< Either is NaT.
};

Pair in_common_unit(Context& c, const Val& left, const Val& right) {
  const std::optional<std::string_view> unit = common_time_unit(left.type, right.type);
  if (!unit) {
    c.error(Code::Operands, "{} and {} have no unit in common", left.type.str(), right.type.str())
        .help("{}", is_calendar_unit(left.type.name()) || is_calendar_unit(right.type.name())
                        ? "a month or a year is no fixed length of time; add it to a datetime64 in months or years"
                        : "their units are too far apart for 64 bits; convert one with .astype()")
        .raise();
  }
  return {std::string(*unit), rescale(c, left.id(), left.type.name(), *unit),
          rescale(c, right.id(), right.type.name(), *unit),
          c.b.op(Op::Or, {is_not_a_time(c, left), is_not_a_time(c, right)})};
}

bool is_whole(Type type) { return type.is_integer() || type.is(Scalar::Bool); }

/// An integer beside a time counts in that time's unit.
Val as_time(Context& c, const Val& value) {
  return is_whole(value.type) ? Val{Type::timedelta(""), {convert_id(c, value, Scalar::Int64)}} : value;
}

std::optional<Val> add_or_subtract(Context& c, bool subtract, const Val& left, const Val& right) {
  const bool left_is_date = left.type.is(TypeKind::Datetime);
  const bool right_is_date = right.type.is(TypeKind::Datetime);
  if (!left.type.is_time() || !right.type.is_time() || (right_is_date && left_is_date != subtract)) return std::nullopt;
  const Pair pair = in_common_unit(c, left, right);
  return time_unless(c, left_is_date != right_is_date ? Type::datetime(pair.unit) : Type::timedelta(pair.unit),
                     pair.invalid, c.b.op(subtract ? Op::Sub : Op::Add, {pair.x, pair.y}));
}

/// A timedelta times or over a number. The result is truncated, even by `//`, as NumPy's is.
Val scale_by(Context& c, bool divide, const Val& time, const Val& number) {
  ir::Builder& b = c.b;
  ValueId invalid = is_not_a_time(c, time);
  if (number.type.is_float()) {
    const ValueId result = b.op(divide ? Op::FDiv : Op::FMul, {convert_id(c, int64_val(time.id()), Scalar::Float64),
                                                               convert_id(c, number, Scalar::Float64)});
    const ValueId fits = b.op(Op::FLt, {b.op(Op::FAbs, {result}), b.real(Repr::F64, 0x1p63)});
    return time_unless(c, time.type, b.op(Op::Or, {invalid, b.negation(fits)}),
                       b.emit(Op::FloatToSigned, Repr::I64, {result}));
  }
  const ValueId factor = divide ? clamped_to_int64(c, int65_operand(c, number)) : convert_id(c, number, Scalar::Int64);
  if (!divide) return time_unless(c, time.type, invalid, b.op(Op::Mul, {time.id(), factor}));
  invalid = b.op(Op::Or, {invalid, b.op(Op::Eq, {factor, b.i64(0)})});
  const ValueId floor = b.op(Op::FloorDiv, {time.id(), factor});
  const ValueId rounded_away =
      b.op(Op::And, {b.op(Op::SLt, {floor, b.i64(0)}), b.op(Op::Ne, {b.op(Op::Mul, {floor, factor}), time.id()})});
  return time_unless(c, time.type, invalid, b.op(Op::Add, {floor, b.resize(rounded_away, Repr::I64, false)}));
}

Val divide_times(Context& c, BinaryOp op, const Val& left, const Val& right) {
  ir::Builder& b = c.b;
  const auto [unit, x, y, invalid] = in_common_unit(c, left, right);
  if (op == BinaryOp::FloorDiv) return int64_val(b.select(invalid, b.i64(0), b.op(Op::FloorDiv, {x, y})));
  if (op == BinaryOp::Mod) {
    return time_unless(c, Type::timedelta(unit), b.op(Op::Or, {invalid, b.op(Op::Eq, {y, b.i64(0)})}),
                       b.op(Op::FloorMod, {x, y}));
  }
  return {Scalar::Float64,
          {b.select(invalid, b.real(Repr::F64, NAN), binary(c, BinaryOp::Div, int64_val(x), int64_val(y)).id())}};
}

}  // namespace

ValueId is_not_a_time(Context& c, const Val& time) { return c.b.op(Op::Eq, {time.id(), c.b.i64(kNotATime)}); }

Val convert_time(Context& c, const Val& time, Type to) {
  return time_unless(c, to, is_not_a_time(c, time), rescale(c, time.id(), time.type.name(), to.name()));
}

std::optional<Val> time_operation(Context& c, BinaryOp op, const Val& left, const Val& right) {
  if (op == BinaryOp::Add || op == BinaryOp::Sub)
    return add_or_subtract(c, op == BinaryOp::Sub, as_time(c, left), as_time(c, right));
  if (op == BinaryOp::Mult && left.type.is_number()) return time_operation(c, op, right, left);
  if (!left.type.is(TypeKind::Timedelta)) return std::nullopt;
  const bool divides = op == BinaryOp::Div || op == BinaryOp::FloorDiv;
  if (right.type.is(TypeKind::Timedelta) && (divides || op == BinaryOp::Mod)) return divide_times(c, op, left, right);
  if ((is_whole(right.type) || right.type.is_float()) && (divides || op == BinaryOp::Mult))
    return scale_by(c, divides, left, right);
  return std::nullopt;
}

std::optional<ValueId> compare_times(Context& c, ast::CompareOp op, const Val& left, const Val& right) {
  const Val x = as_time(c, left);
  const Val y = as_time(c, right);
  if (x.type.kind() != y.type.kind()) return std::nullopt;
  const Pair pair = in_common_unit(c, x, y);
  return c.b.op(Op::And, {c.b.negation(pair.invalid), compare(c, op, int64_val(pair.x), int64_val(pair.y))});
}

// NaT is the one count besides zero that is its own negation.
Val negate_time(Context& c, const Val& time) { return {time.type, {c.b.op(Op::Sub, {c.b.i64(0), time.id()})}}; }

Val absolute_time(Context& c, const Val& time) {
  return {time.type, {c.b.op(Op::SMax, {time.id(), negate_time(c, time).id()})}};
}

Val extreme_time(Context& c, const Vals& values, bool least) {
  Val best = values.front();
  for (const Val& each : std::span(values).subspan(1)) {
    if (each.type.kind() != best.type.kind()) refuse_operands(c, least ? "min" : "max", best.type, each.type);
    const Pair pair = in_common_unit(c, best, each);
    best = time_unless(c, time_type(best.type.kind(), pair.unit).value_or(best.type), pair.invalid,
                       c.b.op(least ? Op::SMin : Op::SMax, {pair.x, pair.y}));
  }
  return best;
}

}  // namespace kukri::builtins
