// Ranges and slices. A range's arithmetic is in semantics/ranges.cpp.
#include "compiler/builtins/semantics/ranges.hpp"

#include "compiler/builtins/families/family.hpp"
#include "compiler/builtins/prelude/prelude.hpp"
#include "compiler/builtins/semantics/int65.hpp"
#include "compiler/builtins/semantics/operators.hpp"

namespace kukri::builtins {
namespace {

std::optional<ir::ValueId> range_contains(Context& c, const Val& range, const Val& item) {
  if (item.type.is_float()) return call_prelude(c, "containers.range_contains_float", {range, item}).id();
  if (!item.type.is_integer()) return std::nullopt;
  return call_prelude(c, "containers.range_contains", {range, item}).id();
}

/// No loop gets to the end of a range that is longer than an int64 can say.
ir::ValueId range_length(Context& c, const Val& range) {
  return clamped_to_int64(c, {Scalar::UInt64, {range_size(c, range)}});
}

Val range_subscript(Context& c, const Val& range, const Val& subscript) {
  const Val index = operand_of(c, subscript);
  if (index.type.is(Form::Slice)) return get_item(c, call_builtin(c, "tuple", {range}), index);
  if (!index.type.is_integer()) c.error(Code::Index, "a range cannot be indexed with {}", index.type.str()).raise();
  const ir::ValueId length = range_length(c, range);
  const ir::ValueId position = c.b.op(ir::Op::WrapIndex, {clamped_to_int64(c, index), length});
  c.raise_if(c.b.op(ir::Op::ULe, {length, position}), "IndexError", "range object index out of range");
  return range_item(c, range, position);
}

ir::ValueId range_truth(Context& c, const Val& range) { return c.b.op(ir::Op::Ne, {range_size(c, range), c.b.i64(0)}); }

}  // namespace

constinit const Family kRangeFamily = {
    .entry_prefix = "range",
    .get_item = range_subscript,
    .contains = range_contains,
    .truth = range_truth,
    .length = range_length,
    .item_at = range_item,
};

constinit const Family kSliceFamily = {.entry_prefix = "slice"};

}  // namespace kukri::builtins
