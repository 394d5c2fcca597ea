// Ranges and slices. A range's arithmetic is in semantics/ranges.cpp.
#include "compiler/builtins/semantics/ranges.hpp"

#include "compiler/builtins/families/family.hpp"
#include "compiler/builtins/prelude/prelude.hpp"
#include "compiler/builtins/semantics/int65.hpp"

namespace kukri::builtins {
namespace {

std::optional<ir::ValueId> range_contains(Context& c, const Val& range, const Val& item) {
  if (!item.type.is_integer()) return std::nullopt;
  return call_prelude(c, "containers.range_contains", {range, item}).id();
}

/// No loop gets to the end of a range that is longer than an int64 can say.
ir::ValueId range_length(Context& c, const Val& range) {
  return clamped_to_int64(c, {Scalar::UInt64, {range_size(c, range)}});
}

}  // namespace

constinit const Family kRangeFamily = {
    .entry_prefix = "range",
    .contains = range_contains,
    .length = range_length,
    .item_at = range_item,
};

constinit const Family kSliceFamily = {.entry_prefix = "slice"};

}  // namespace kukri::builtins
