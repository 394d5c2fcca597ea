// Reductions and scans of a tile in registers. They pair elements as the CPU does, whatever the layout.
#pragma once

#include "compiler/passes/tiles/team.hpp"

namespace kukri::passes::tiles {

using Combine = std::function<ir::ValueId(ir::ValueId, ir::ValueId)>;

/// The bits that are left keep their names.
Held reduce(Team& team, Held tile, const Bits& axis, ir::FoldOrder order, const Combine& combine);
Held scan(Team& team, const Held& tile, const Bits& axis, const Combine& combine);

}  // namespace kukri::passes::tiles
