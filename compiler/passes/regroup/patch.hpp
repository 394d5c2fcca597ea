// Emits the body once for all the points of a thread's patch. What they have in common is computed once, and their
// accesses stand together, where LLVM makes vectors of them and a GPU has them in flight at the same time.
#pragma once

#include "compiler/passes/regroup/prospect.hpp"

namespace kukri::passes::regroup {

/// Where a thread is, along one axis.
struct Placement {
  ir::ValueId corner{};  ///< Of its tile.
  ir::ValueId place{};   ///< Of its first point, from there.
  /// If its tile has been moved back: the first coordinate that is its own.
  std::optional<ir::ValueId> own_from;
  int grain = 1;  ///< So many neighbouring points are its own or not together.
};

struct PatchSetting {
  ir::ValueIds arguments;  ///< The kernel's.
  std::vector<Placement> placements;
  std::function<ir::ValueId(Term)> value_of;
  std::map<ir::ValueId, ir::ValueId> variables;  ///< See Gatherer.
  ir::BlockId done{};
  ir::BlockId start_again{};  ///< Where to go if the points must be run one by one after all.
};

void emit_patch(ir::Program& program, ir::Builder& b, const Prospect& prospect, const Plan& plan,
                const PatchSetting& setting);

}  // namespace kukri::passes::regroup
