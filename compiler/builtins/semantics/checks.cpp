#include "compiler/builtins/semantics/checks.hpp"

#include "compiler/builtins/semantics/array.hpp"
#include "compiler/builtins/semantics/int65.hpp"
#include "compiler/builtins/semantics/nulls.hpp"
#include "compiler/builtins/semantics/numeric.hpp"
#include "compiler/builtins/semantics/operators.hpp"
#include "runtime/support/text.hpp"

namespace kukri::builtins {

using ast::BinaryOp;
using ir::Op;
using ir::ValueId;
using ir::ValueIds;

namespace {

constexpr std::string_view kWayOut =
    "If that does no harm, turn index checks off: boundscheck=False, --no-boundscheck or KUKRI_BOUNDSCHECK=0";

/// The text for the numbers in a failure's message. Those not known yet travel with the failure.
struct Numbers {
  std::string operator()(ValueId value, bool is_unsigned = false) {
    if (const std::optional<std::int64_t> known = b.known(value))
      return is_unsigned ? std::to_string(static_cast<std::uint64_t>(*known)) : std::to_string(*known);
    values.push_back(value);
    return rt::failure_mark(is_unsigned ? rt::FailureMark::Unsigned : rt::FailureMark::Signed);
  }
  std::string sign(ValueId is_negative) {
    if (const std::optional<bool> known = b.known_truth(is_negative)) return *known ? "-" : "";
    values.push_back(is_negative);
    return rt::failure_mark(rt::FailureMark::Minus);
  }
  std::string index(const std::optional<Subscript>& each) {
    if (!each) return ":";
    const std::string minus = each->is_negative ? sign(*each->is_negative) : "";
    return minus + (*this)(each->given, each->is_uint64);
  }
  std::string shape(const ValueIds& extents) {
    return fmt::format("({}{})", join(extents, ", ", std::ref(*this)), extents.size() == 1 ? "," : "");
  }

  const ir::Builder& b;
  ValueIds values = {};
};

void require_inside(Context& c, ValueId inside, std::string message, ValueIds values) {
  if (!c.options.sanitize) message.append(rt::failure_mark(rt::FailureMark::Advice)).append(kWayOut);
  c.raise_unless(inside, "IndexError", std::move(message), std::move(values));
}

/// For an array of so many axes that one failure cannot carry them all.
void check_axis(Context& c, ValueId inside, const Subscript& subscript, const ValueIds& shape, std::size_t axis) {
  Numbers show{c.b};
  const std::string index = show.index(subscript);
  const std::string whole = show.values.size() + shape.size() <= rt::kFailureValues
                                ? "shape " + show.shape(shape)
                                : "an extent of " + show(shape[axis]);
  require_inside(c, inside, fmt::format("index {} on axis {} is out of bounds for {}", index, axis, whole),
                 show.values);
}

}  // namespace

void check_bounds(Context& c, const ValueIds& shape, const std::vector<std::optional<Subscript>>& axes) {
  if (c.options.boundscheck != true) return;
  ir::Builder& b = c.b;
  Numbers show{b};
  const std::string index = join(axes, ", ", [&](const auto& each) { return show.index(each); });
  const std::string extents = show.shape(shape);
  ValueId all_inside = b.boolean(true);
  for (std::size_t axis = 0; axis < axes.size(); ++axis) {
    const std::optional<Subscript>& subscript = axes[axis];
    if (!subscript) continue;
    const ValueId inside = b.op(Op::ULt, {subscript->position, shape[axis]});
    if (show.values.size() > rt::kFailureValues) {
      check_axis(c, inside, *subscript, shape, axis);
    } else {
      all_inside = b.op(Op::And, {all_inside, inside});
    }
  }
  const std::string written = axes.size() > 1 ? "(" + index + ")" : index;
  require_inside(c, all_inside, fmt::format("index {} is out of bounds for shape {}", written, extents), show.values);
}

void check_not_empty(Context& c, const Val& array) {
  if (!array.type.is(TypeKind::Array)) return;
  const ValueIds shape = Array(array).shape;
  const ValueId zero = c.b.i64(0);
  check_bounds(c, shape, std::vector<std::optional<Subscript>>(shape.size(), Subscript{zero, zero}));
}

Val written_binary(Context& c, BinaryOp op, const Val& left, const Val& right) {
  const bool divides = op == BinaryOp::Div || op == BinaryOp::FloorDiv || op == BinaryOp::Mod;
  if (!c.options.raises_on_zero_division() || (!divides && op != BinaryOp::Pow)) return binary(c, op, left, right);
  if (may_be_null(left.type) || may_be_null(right.type))
    return propagate_nulls(c, {left, right},
                           [&](Context&, const Vals& a) { return written_binary(c, op, a[0], a[1]); });
  const Val x = operand_of(c, left);
  const Val y = operand_of(c, right);
  Val result = binary(c, op, left, right);
  if (!x.type.is_number() || !y.type.is_number()) return result;
  // Under `debug` alone, as in Numba, halves and approximate quotients go unchecked.
  const bool checks_all = c.options.python_errors.has_value();
  if (is_half(result.type.scalar()) && !checks_all) return result;
  ir::Builder& b = c.b;
  if (op == BinaryOp::Pow && is_signed(y.type.scalar()) && !x.type.is_complex()) {
    const ValueId negative = b.op(Op::SLt, {clamped_to_int64(c, y), b.i64(0)});
    c.raise_unless(b.op(Op::Or, {b.negation(negative), truth(c, x)}), "ZeroDivisionError",
                   "0 cannot be raised to a negative power");
  }
  const bool is_approximate = op == BinaryOp::Div && c.options.fastmath && result.type.is(Scalar::Float32);
  if (divides && (checks_all || !is_approximate))
    c.raise_unless(truth(c, y), "ZeroDivisionError", op == BinaryOp::Mod ? "modulo by zero" : "division by zero");
  return result;
}

}  // namespace kukri::builtins
