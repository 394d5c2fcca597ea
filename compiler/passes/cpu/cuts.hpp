// Where a CPU kernel is cut, and what a thread has to keep at each cut.
#pragma once

#include <unordered_map>

#include "compiler/ir/ir.hpp"

namespace kukri::passes {

struct Cut {
  ir::ValueId wait{};   ///< The last instruction of its block, before a jump to `start`.
  ir::BlockId start{};  ///< Where the thread goes on.
  ir::ValueIds live;    ///< What is defined before it and used after, the wait's own result included.
};

struct Cuts {
  std::vector<Cut> cuts;  ///< In the order in which a converged warp comes to them.
  /// Values that a region works out again from the arguments and the thread's place, and so are in no `live`.
  std::vector<bool> recomputed;
  /// Integers that the threads at one cut will nearly always agree on, such as a loop's counter.
  std::vector<bool> common;
  /// The frame slots of all that is live at some cut, and the storage of the local arrays.
  std::unordered_map<ir::ValueId, rt::cpu::Slot> slots;
  std::int64_t frame_bytes = rt::cpu::kReservedFrameBytes;
};

/// Splits the function's blocks after each wait.
Cuts make_cuts(ir::Function& function);

}  // namespace kukri::passes
