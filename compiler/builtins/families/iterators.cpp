// What `enumerate`, `zip`, `reversed`, `literal_unroll`, `.flat` and `np.ndindex` give.
#include <algorithm>

#include "compiler/builtins/families/family.hpp"
#include "compiler/builtins/semantics/array.hpp"
#include "compiler/builtins/semantics/checks.hpp"
#include "compiler/builtins/semantics/int65.hpp"
#include "compiler/builtins/semantics/iteration.hpp"
#include "compiler/builtins/semantics/operators.hpp"
#include "compiler/builtins/semantics/ranges.hpp"

namespace kukri::builtins {

using ir::Op;
using ir::ValueId;

namespace {

// For those that wrap one iterable, which is their first member.

ValueId inner_length(Context& c, const Val& wrapper) { return length_of(c, members_of(wrapper).front()); }

Val inner_item(Context& c, const Val& wrapper, ValueId position) {
  return item_at(c, members_of(wrapper).front(), position);
}

bool inner_needs_unrolling(Type wrapper) { return needs_unrolling(wrapper.element()); }

Val enumerated_item(Context& c, const Val& enumeration, ValueId position) {
  const Val start = members_of(enumeration)[1];
  const Val count = start.type.is_int65() ? count_from(c, start, position, c.b.boolean(false))
                                          : int64_val(c.b.op(Op::Add, {start.id(), position}));
  return tuple_of({count, inner_item(c, enumeration, position)});
}

Val reversed_item(Context& c, const Val& reversal, ValueId position) {
  ir::Builder& b = c.b;
  const Val items = members_of(reversal).front();
  if (items.type.is(Form::Range)) {
    const ValueId last = b.op(Op::Sub, {range_size(c, items), b.i64(1)});
    return range_item(c, items, b.op(Op::Sub, {last, position}));
  }
  const ValueId length = length_of(c, items);
  return item_at(c, items, b.exact(Op::Sub, b.exact(Op::Sub, length, b.i64(1)), position));
}

ValueId shortest_length(Context& c, const Val& zip) {
  const Vals members = members_of(zip);
  ValueId shortest = members.empty() ? c.b.i64(0) : length_of(c, members.front());
  for (std::size_t i = 1; i < members.size(); ++i) shortest = c.b.op(Op::SMin, {shortest, length_of(c, members[i])});
  return shortest;
}

Val zipped_item(Context& c, const Val& zip, ValueId position) {
  Vals members = members_of(zip);
  for (Val& member : members) member = item_at(c, member, position);
  return tuple_of(members);
}

bool any_needs_unrolling(Type zip) { return std::ranges::any_of(zip.members(), needs_unrolling); }

/// The indices, in C order, of the element at a position. They are never negative.
Vals unravel(Context& c, const ir::ValueIds& shape, ValueId position, Scalar type) {
  Vals indices(shape.size());
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    indices[axis] = {type, {axis == 0 ? position : c.b.op(Op::URem, {position, shape[axis]})}};
    if (axis > 0) position = c.b.op(Op::UDiv, {position, shape[axis]});
  }
  return indices;
}

/// An array and an index into it that `array.flat[index]` stands for.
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

Val flat_item(Context& c, const Val& flat, const Val& index) {
  const auto [array, position] = flat_index(c, flat, index);
  return get_item(c, array, position);
}

void set_flat_item(Context& c, const Val& flat, const Val& index, const Val& value) {
  const auto [array, position] = flat_index(c, flat, index);
  set_item(c, array, position, value);
}

ValueId flat_length(Context& c, const Val& flat) { return Array(members_of(flat).front()).size(c.b); }

Val flat_item_at(Context& c, const Val& flat, ValueId position) {
  const auto [array, index] = flat_index(c, flat, {Scalar::UInt64, {position}});
  // np.nditer marks its Flat with a second member, and gives views rather than elements.
  return flat.type.members().size() > 1 ? select_from(c, array, index).view.val() : get_item(c, array, index);
}

ValueId count_of_indices(Context& c, const Val& ndindex) {
  ValueId count = c.b.i64(1);
  for (const Val& extent : members_of(ndindex)) count = c.b.op(Op::Mul, {count, extent.id()});
  return count;
}

Val indices_at(Context& c, const Val& ndindex, ValueId position) {
  return tuple_of(unravel(c, ndindex.parts, position, Scalar::Int64));
}

}  // namespace

constinit const Family kEnumerateFamily = {
    .length = inner_length,
    .item_at = enumerated_item,
    .needs_unrolling = inner_needs_unrolling,
};

constinit const Family kZipFamily = {
    .length = shortest_length,
    .item_at = zipped_item,
    .needs_unrolling = any_needs_unrolling,
};

constinit const Family kReversedFamily = {
    .length = inner_length,
    .item_at = reversed_item,
    .needs_unrolling = inner_needs_unrolling,
};

constinit const Family kUnrolledFamily = {
    .length = inner_length,
    .item_at = inner_item,
    .needs_unrolling = [](Type) { return true; },
};

constinit const Family kFlatFamily = {
    .get_item = flat_item,
    .set_item = set_flat_item,
    .length = flat_length,
    .item_at = flat_item_at,
};

constinit const Family kNdIndexFamily = {.length = count_of_indices, .item_at = indices_at};

}  // namespace kukri::builtins
