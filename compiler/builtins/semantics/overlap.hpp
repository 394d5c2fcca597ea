// Whether two arrays share memory, for the operations that read one as they write the other.
#pragma once

#include "compiler/builtins/semantics/array.hpp"

namespace kukri::builtins {

/// Whether x, which is written, and y are known to lie in different allocations.
bool known_apart(const Context& c, ir::ValueId x, ir::ValueId y);
/// Whether their ranges of addresses meet.
ir::ValueId may_overlap(ir::Builder& b, const Array& x, const Array& y);
/// For the prelude: the source's address less the target's. Taking the addresses would count as writing both.
Val gap_between(ir::Builder& b, const Array& target, const Array& source);

}  // namespace kukri::builtins
