// Whether two arrays share memory, for the operations that read one as they write the other.
#pragma once

#include "compiler/builtins/array.hpp"

namespace kukri::builtins {

/// Whether x, which is written, and y are known to lie in different allocations.
bool known_apart(const Context& c, ir::ValueId x, ir::ValueId y);
/// Whether their ranges of addresses meet.
ir::ValueId may_overlap(ir::Builder& b, const Array& x, const Array& y);

}  // namespace kukri::builtins
