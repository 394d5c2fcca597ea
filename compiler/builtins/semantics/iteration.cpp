#include "compiler/builtins/semantics/iteration.hpp"

#include "compiler/builtins/families/family.hpp"
#include "compiler/builtins/semantics/operators.hpp"
#include "compiler/builtins/semantics/own_methods.hpp"
#include "compiler/builtins/semantics/ranges.hpp"
#include "compiler/source/limits.hpp"

namespace kukri::builtins {

using ir::Op;
using ir::ValueId;

namespace {

ValueId is_backward(ir::Builder& b, const Val& step) {
  if (!is_signed(step.type.scalar())) return b.boolean(false);
  return b.op(Op::SLt, {step.id(), b.constant(b.type_of(step.id()), 0)});
}

}  // namespace

void refuse_loop(const Context& c, Type type, std::string_view help) {
  Diagnostic diagnostic = c.error(Code::NotIterable, "{} has no length and cannot be looped over", type.str());
  if (!help.empty()) diagnostic.help("{}", help);
  diagnostic.raise();
}

void require_iterable(const Context& c, Type type) {
  refuse_own_methods(c, type, {"__iter__"});
  const Family& family = family_of(type);
  if (family.require_iterable != nullptr) family.require_iterable(c, type);
  if (family.length == nullptr) refuse_loop(c, type, family.hints.loop);
}

ValueId length_of(Context& c, const Val& iterable) {
  require_iterable(c, iterable.type);
  return family_of(iterable.type).length(c, iterable);
}

Val item_at(Context& c, const Val& iterable, ValueId position) {
  return family_of(iterable.type).item_at(c, iterable, position);
}

std::optional<Vals> known_items(Context& c, const Val& iterable) {
  require_iterable(c, iterable.type);
  if (const auto hook = family_of(iterable.type).known_items) return hook(iterable);
  const std::optional<std::int64_t> length = c.b.known(length_of(c, iterable));
  if (!length || *length < 0 || *length > limits::kTupleMembers) return std::nullopt;
  Vals items;
  for (std::int64_t i = 0; i < *length; ++i) items.push_back(item_at(c, iterable, c.b.i64(i)));
  return items;
}

bool needs_unrolling(Type iterable) {
  const auto hook = family_of(iterable).needs_unrolling;
  return hook != nullptr && hook(iterable);
}

bool is_iterator(const Context& c, Type type) {
  return type.is(Form::Method) && c.unit.constants[type.members().front()].is_builtin("next");
}

Val iterator_over(Context& c, const Val& iterable) {
  if (is_iterator(c, iterable.type)) return iterable;
  require_iterable(c, iterable.type);
  if (needs_unrolling(iterable.type))
    c.error(Code::NotIterable, "an iterator needs items of one type, which {} lacks", iterable.type.str()).raise();
  const Val position{Type::array(Scalar::Int64, 0, Layout::C),
                     {c.b.local(sizeof(std::int64_t), alignof(std::int64_t))}};
  set_item(c, position, tuple_of({}), int64_val(c.b.i64(0)));
  return composite_of(Form::Method, {lift(c, values::builtin("next")), iterable, position});
}

Counter::Counter(Context& c, Val iterable) : c_(c), iterable_(std::move(iterable)) {
  if (is_iterator(c, iterable_.type)) {
    const Vals members = members_of(iterable_);
    iterable_ = members[1];
    position_ = members[2];
  }
  const bool is_range = iterable_.type.is(Form::Range) && !position_;
  if (is_range) iterable_ = narrowed_for_loop(c, iterable_);
  if (is_range && is_wide_range(iterable_.type)) {
    is_signed_ = false;
    first_ = c.b.i64(0);
    stop_ = range_distance(c, iterable_);
    step_ = {Scalar::UInt64, {range_stride(c, iterable_)}};
    return;
  }
  is_signed_ = !is_range || is_signed(iterable_.type.element().scalar());
  first_ = is_range ? iterable_.parts[0] : c.b.i64(0);
  stop_ = is_range ? iterable_.parts[1] : length_of(c, iterable_);
  step_ = is_range ? members_of(iterable_)[2] : int64_val(c.b.i64(1));
}

ValueId Counter::is_within(ValueId counter) const {
  ir::Builder& b = c_.b;
  if (position_) counter = get_item(c_, *position_, tuple_of({})).id();
  const ValueId backward = is_backward(b, step_);
  return b.op(is_signed_ ? Op::SLt : Op::ULt, {b.select(backward, stop_, counter), b.select(backward, counter, stop_)});
}

Val Counter::item(ValueId counter) const {
  if (position_) {
    const ValueId position = get_item(c_, *position_, tuple_of({})).id();
    set_item(c_, *position_, tuple_of({}), int64_val(c_.b.op(Op::Add, {position, c_.b.i64(1)})));
    return item_at(c_, iterable_, position);
  }
  if (is_wide_range(iterable_.type)) return range_item_at_distance(c_, iterable_, counter);
  return iterable_.type.is(Form::Range) ? Val{iterable_.type.element(), {counter}} : item_at(c_, iterable_, counter);
}

ValueId Counter::next(ValueId counter) const {
  // A step of one cannot pass the stop. A longer one saturates, so that a range near the type's limit still ends.
  ir::Builder& b = c_.b;
  const ValueId step = step_.id();
  const std::int64_t known = b.known(step).value_or(0);
  if (known == 1 || (known == -1 && is_signed(step_.type.scalar())))
    return b.op(Op::Add, {counter, step}, is_signed_ ? ir::kNoSignedWrap : 0);
  const ValueId forward = b.op(is_signed_ ? Op::SAddSat : Op::UAddSat, {counter, step});
  if (is_signed_ || !is_signed(step_.type.scalar())) return forward;
  const ValueId down = b.op(Op::UMin, {counter, b.op(Op::Sub, {b.i64(0), step})});
  return b.select(is_backward(b, step_), b.op(Op::Sub, {counter, down}), forward);
}

}  // namespace kukri::builtins
