#include "compiler/builtins/semantics/ranges.hpp"

#include "compiler/builtins/library/table.hpp"
#include "compiler/builtins/semantics/int65.hpp"

namespace kukri::builtins {

using ir::Op;
using ir::ValueId;

namespace {

constexpr std::size_t kStep = 2;

/// Whether an argument is sure to keep its value in this type. A float is truncated in any case.
bool fits(Context& c, const Val& value, Scalar type) {
  if (!value.type.is_integer()) return true;
  if (type == Scalar::UInt64) return c.b.known_truth(to_int65(c, value).parts[1]) == false;
  if (!value.type.is_int65() && !value.type.is(Scalar::UInt64)) return true;
  const std::optional<values::Value> known = lower(c, value);
  return known && known->integer() >= INT64_MIN && known->integer() <= INT64_MAX;
}

/// The type that Numba's ranking picks, unless that could change a value. Between uint64 bounds, a step that may be
/// negative stays an int64.
Vals in_one_type(Context& c, Vals arguments, std::string_view needs) {
  std::vector<std::vector<Type>> cases;
  for (const Scalar type : {Scalar::Int32, Scalar::Int64, Scalar::UInt64}) cases.emplace_back(arguments.size(), type);
  Vals bounds = convert_to_best(c, arguments, cases, needs);
  const Scalar type = bounds.front().type.scalar();
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    if (fits(c, arguments[i], type)) continue;
    if (i == kStep && fits(c, arguments[i], Scalar::Int64)) {
      bounds[i].type = Scalar::Int64;
      continue;
    }
    for (Val& each : arguments) each = int65_operand(c, each);
    return arguments;
  }
  return bounds;
}

/// Ranges that have merged may have members of different types.
Vals wide_members(Context& c, const Val& range) {
  Vals members = members_of(range);
  for (Val& member : members) member = to_int65(c, member);
  return members;
}

ValueId is_backward(Context& c, const Val& range) {
  const Val step = members_of(range)[kStep];
  if (step.type.is_int65()) return step.parts[1];
  return is_signed(step.type.scalar()) ? c.b.op(Op::SLt, {step.id(), zero_of(c, step.type).id()}) : c.b.boolean(false);
}

/// The start and the stop, in the order in which the range is not empty.
std::pair<Val, Val> low_and_high(Context& c, const Val& range) {
  const Vals members = is_wide_range(range.type) ? wide_members(c, range) : members_of(range);
  const ValueId backward = is_backward(c, range);
  return {select(c, backward, members[1], members[0]), select(c, backward, members[0], members[1])};
}

void require_countable(Context& c, const Val& range) {
  ir::Builder& b = c.b;
  const auto [low, high] = low_and_high(c, range);
  if (b.known_truth(low.parts[1]) == false) return;
  const ValueId crosses_zero = b.op(Op::And, {low.parts[1], b.negation(high.parts[1])});
  const ValueId is_too_far = b.op(Op::And, {crosses_zero, b.op(Op::ULe, {low.id(), high.id()})});
  c.raise_unless(b.negation(is_too_far), "OverflowError", "the bounds of range() are 2**64 or more apart");
}

}  // namespace

Val make_range(Context& c, const Vals& given) {
  Vals arguments;
  for (const Val& each : given) arguments.push_back(operand_of(c, each));
  constexpr std::string_view kNeeds = "one to three integers";
  require(!arguments.empty() && arguments.size() <= 3, kNeeds);
  Vals bounds = in_one_type(c, std::move(arguments), kNeeds);
  const Type type = bounds.front().type;
  if (bounds.size() == 1) bounds.insert(bounds.begin(), zero_of(c, type));
  if (bounds.size() == 2) bounds.push_back(convert(c, int64_val(c.b.i64(1)), type));
  c.raise_if(c.b.op(Op::Eq, {bounds[kStep].id(), zero_of(c, type).id()}), "ValueError",
             "range() arg 3 must not be zero");
  Val range = composite_of(Form::Range, bounds);
  if (type.is_int65()) require_countable(c, range);
  return range;
}

bool is_wide_range(Type type) { return type.is(Form::Range) && std::ranges::any_of(type.members(), &Type::is_int65); }

ValueId range_stride(Context& c, const Val& range) {
  const ValueId step = convert_id(c, members_of(range)[kStep], Scalar::Int64);
  return magnitude_of(c, {Type::int65(), {step, is_backward(c, range)}}).id();
}

ValueId range_distance(Context& c, const Val& range) {
  const auto [low, high] = low_and_high(c, range);
  return c.b.select(compare_int65(c, ast::CompareOp::Lt, low, high), c.b.op(Op::Sub, {high.id(), low.id()}),
                    c.b.i64(0));
}

ValueId range_size(Context& c, const Val& range) {
  ir::Builder& b = c.b;
  const auto [low, high] = low_and_high(c, range);
  const Op less = is_signed(low.type.scalar()) ? Op::SLt : Op::ULt;
  const ValueId has_items =
      low.type.is_int65() ? compare_int65(c, ast::CompareOp::Lt, low, high) : b.op(less, {low.id(), high.id()});
  const ValueId distance = b.op(Op::Sub, {convert_id(c, high, Scalar::Int64), convert_id(c, low, Scalar::Int64)});
  const ValueId last = b.op(Op::UDiv, {b.op(Op::Sub, {distance, b.i64(1)}), range_stride(c, range)});
  return b.select(has_items, b.op(Op::Add, {last, b.i64(1)}), b.i64(0));
}

Val range_item_at_distance(Context& c, const Val& range, ValueId distance) {
  return count_from(c, to_int65(c, members_of(range).front()), distance, is_backward(c, range));
}

Val range_item(Context& c, const Val& range, ValueId position) {
  ir::Builder& b = c.b;
  if (is_wide_range(range.type))
    return range_item_at_distance(c, range, b.op(Op::Mul, {position, range_stride(c, range)}));
  const Vals members = members_of(range);
  const ValueId steps = b.resize(position, b.type_of(members[0].id()), true);
  return {members[0].type, {b.op(Op::Add, {members[0].id(), b.op(Op::Mul, {steps, members[kStep].id()})})}};
}

Val narrowed_for_loop(Context& c, const Val& range) {
  if (!is_wide_range(range.type) || c.b.known(range_stride(c, range)) != 1) return range;
  Vals members = members_of(range);
  const std::optional<values::Value> start = lower(c, members.front());
  if (!start || start->integer() < INT32_MIN || start->integer() > UINT32_MAX) return range;
  for (Val& member : members) member = int64_val(clamped_to_int64(c, member));
  return composite_of(Form::Range, members);
}

}  // namespace kukri::builtins
