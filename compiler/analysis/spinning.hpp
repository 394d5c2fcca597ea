// Tells the loops that yield only in case, as they probe a table or try an update again, from those that take a lock.
#pragma once

#include "compiler/analysis/loops.hpp"
#include "compiler/analysis/memories.hpp"

namespace kukri::analysis {

enum class Spinning : std::uint8_t {
  ForAnyone,  ///< It may be waiting for the lanes that have left it.
  ForOthers,  ///< Nothing after it writes what it reads, so those lanes can safely wait for it.
  NotAtAll,   ///< Besides, it changes in each pass what it then looks at.
};

Spinning how_it_spins(const ir::Function& function, const Loop& loop, const std::vector<Memories>& memories);

}  // namespace kukri::analysis
