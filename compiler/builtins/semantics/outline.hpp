// Makes a function of the code that is emitted for one element of a tile.
#pragma once

#include "compiler/builtins/library/table.hpp"

namespace kukri::builtins {

/// Emits a call of a new function that does what `emit` does for these numbers, and gives its result. The other values
/// that `emit` uses follow those as arguments.
Val call_outlined(Context& c, const Vals& elements, const Emit& emit);

}  // namespace kukri::builtins
