// `range`. Its start, stop and step have one 64-bit or 32-bit type where that holds them all, and are otherwise int65.
#pragma once

#include "compiler/builtins/semantics/context.hpp"

namespace kukri::builtins {

Val make_range(Context& c, const Vals& given);
/// The number of items, as the bits of a uint64.
ir::ValueId range_size(Context& c, const Val& range);
/// `position` is the bits of a uint64.
Val range_item(Context& c, const Val& range, ir::ValueId position);

/// Whether no 64-bit type holds the range's items. A loop over it counts the distance from its start instead.
bool is_wide_range(Type type);
/// How far the stop lies from the start in the step's direction, or 0. This and the stride are the bits of a uint64.
ir::ValueId range_distance(Context& c, const Val& range);
ir::ValueId range_stride(Context& c, const Val& range);
Val range_item_at_distance(Context& c, const Val& range, ir::ValueId distance);
/// For a loop from the start: a range of int64 in place of a wide one, if no loop can run long enough to tell.
Val narrowed_for_loop(Context& c, const Val& range);

}  // namespace kukri::builtins
