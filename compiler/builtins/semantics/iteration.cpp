#include "compiler/builtins/semantics/iteration.hpp"

#include "compiler/builtins/semantics/array.hpp"
#include "compiler/builtins/semantics/checks.hpp"
#include "compiler/builtins/semantics/int65.hpp"
#include "compiler/builtins/semantics/operators.hpp"
#include "compiler/builtins/semantics/own_methods.hpp"
#include "compiler/builtins/semantics/ranges.hpp"
#include "compiler/builtins/semantics/strings.hpp"
#include "compiler/source/limits.hpp"

namespace kukri::builtins {

using ir::Op;
using ir::ValueId;

namespace {

ValueId is_backward(ir::Builder& b, const Val& step) {
  if (!is_signed(step.type.scalar())) return b.boolean(false);
  return b.op(Op::SLt, {step.id(), b.constant(b.type_of(step.id()), 0)});
}

/// The indices, in C order, of the element at a position. They are never negative.
Vals unravel(Context& c, const ir::ValueIds& shape, ValueId position, Scalar type) {
  Vals indices(shape.size());
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    indices[axis] = {type, {axis == 0 ? position : c.b.op(Op::URem, {position, shape[axis]})}};
    if (axis > 0) position = c.b.op(Op::UDiv, {position, shape[axis]});
  }
  return indices;
}

/// The members of a composite that are themselves looped over.
std::span<const Type> inner_iterables(Type type) {
  if (type.is(Form::Zip)) return type.members();
  const bool wraps_one = type.is(Form::Enumerate) || type.is(Form::Reversed) || type.is(Form::Unrolled);
  return std::span(type.members()).first(wraps_one ? 1 : 0);
}

}  // namespace

void require_iterable(const Context& c, Type type) {
  refuse_own_methods(c, type, {"__iter__"});
  const bool is_composite = type.is(TypeKind::Composite) && type.form() <= Form::NdIndex && !type.is(Form::Slice);
  if (is_composite || type.is(TypeKind::Tuple) || (type.is(TypeKind::Array) && type.rank() > 0)) return;
  if (is_string(c, type)) return;
  if (is_iterator(c, type)) {
    c.error(Code::NotIterable, "only next() and a 'for' loop can take items from an iterator")
        .help("pass what the iterator was made from, or a slice of that")
        .raise();
  }
  Diagnostic diagnostic = c.error(Code::NotIterable, "{} has no length and cannot be looped over", type.str());
  if (type.is_integer()) diagnostic.help("to count up to it, use range()");
  if (type.is(TypeKind::Array)) diagnostic.help("it has no dimensions; its one element is 'array[()]'");
  if (type.is(TypeKind::Record)) diagnostic.help("read its fields by name");
  if (type.is(TypeKind::Constant) && c.unit.constants[type].is<values::List>())
    diagnostic.help("make it a tuple or a NumPy array");
  diagnostic.raise();
}

ValueId length_of(Context& c, const Val& iterable) {
  require_iterable(c, iterable.type);
  if (iterable.type.is(TypeKind::Array)) return Array(iterable).shape.front();
  if (is_string(c, iterable.type)) return string_length(c, iterable);
  if (iterable.type.is(TypeKind::Tuple)) return c.b.i64(std::ssize(iterable.type.members()));
  const Vals members = members_of(iterable);
  // No loop gets to the end of a longer range.
  if (iterable.type.is(Form::Range)) return clamped_to_int64(c, {Scalar::UInt64, {range_size(c, iterable)}});
  if (iterable.type.is(Form::Flat)) return Array(members.front()).size(c.b);
  if (iterable.type.is(Form::NdIndex)) {
    ValueId count = c.b.i64(1);
    for (const Val& extent : members) count = c.b.op(Op::Mul, {count, extent.id()});
    return count;
  }
  ValueId shortest = members.empty() ? c.b.i64(0) : length_of(c, members.front());
  for (std::size_t i = 1; i < inner_iterables(iterable.type).size(); ++i)
    shortest = c.b.op(Op::SMin, {shortest, length_of(c, members[i])});
  return shortest;
}

Val item_at(Context& c, const Val& iterable, ValueId position) {
  ir::Builder& b = c.b;
  if (iterable.type.is(TypeKind::Array)) return row_at(c, iterable, position);
  if (is_string(c, iterable.type)) return character_at(c, iterable, position);
  Vals members = members_of(iterable);
  if (iterable.type.is(TypeKind::Tuple)) {
    const std::optional<std::int64_t> known = b.known(position);
    return known ? members[*known] : tuple_member_at(c, iterable, position);
  }
  switch (iterable.type.form()) {
    case Form::Range: return range_item(c, iterable, position);
    case Form::Enumerate: {
      const Val count = members[1].type.is_int65() ? count_from(c, members[1], position, b.boolean(false))
                                                   : int64_val(b.op(Op::Add, {members[1].id(), position}));
      return tuple_of({count, item_at(c, members[0], position)});
    }
    case Form::Reversed: {
      if (!members[0].type.is(Form::Range))
        return item_at(c, members[0], b.exact(Op::Sub, b.exact(Op::Sub, length_of(c, members[0]), b.i64(1)), position));
      const ValueId last = b.op(Op::Sub, {range_size(c, members[0]), b.i64(1)});
      return range_item(c, members[0], b.op(Op::Sub, {last, position}));
    }
    case Form::Flat: {
      const auto [array, index] = flat_index(c, iterable, {Scalar::UInt64, {position}});
      // np.nditer marks its Flat with a second member, and gives views rather than elements.
      return members.size() > 1 ? select_from(c, array, index).view.val() : get_item(c, array, index);
    }
    case Form::NdIndex: return tuple_of(unravel(c, iterable.parts, position, Scalar::Int64));
    case Form::Zip:
      for (Val& member : members) member = item_at(c, member, position);
      return tuple_of(members);
    default: return item_at(c, members[0], position);
  }
}

std::optional<Vals> known_items(Context& c, const Val& iterable) {
  require_iterable(c, iterable.type);
  if (iterable.type.is(TypeKind::Tuple)) return members_of(iterable);
  const std::optional<std::int64_t> length = c.b.known(length_of(c, iterable));
  if (!length || *length < 0 || *length > limits::kTupleMembers) return std::nullopt;
  Vals items;
  for (std::int64_t i = 0; i < *length; ++i) items.push_back(item_at(c, iterable, c.b.i64(i)));
  return items;
}

bool needs_unrolling(Type iterable) {
  if (iterable.is(TypeKind::Tuple)) return !common_member_type(iterable);
  return iterable.is(Form::Unrolled) || std::ranges::any_of(inner_iterables(iterable), needs_unrolling);
}

std::pair<Val, Val> flat_index(Context& c, const Val& flat, const Val& index) {
  const Val given = operand_of(c, index);
  if (!given.type.is_integer()) {
    c.error(Code::Index, "'.flat' cannot be indexed with {}", given.type.str())
        .help("give one integer; .ravel() is a view that can be sliced")
        .raise();
  }
  const Array array(members_of(flat).front());
  if (array.type.layout() == Layout::C)
    return {array.recast(array.element(), Layout::C, {array.size(c.b)}).val(), given};
  const ValueId wide = given.type.is_int65() ? clamped_to_int64(c, given) : convert_id(c, given, Scalar::Int64);
  const ValueId position = is_signed(given.type.scalar()) ? c.b.op(Op::WrapIndex, {wide, array.size(c.b)}) : wide;
  check_bounds(c, {array.size(c.b)}, {Subscript{wide, position, given.type.is(Scalar::UInt64)}});
  return {array.val(), tuple_of(unravel(c, array.shape, position, Scalar::UInt64))};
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
