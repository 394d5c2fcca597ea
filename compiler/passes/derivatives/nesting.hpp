// A function's blocks as a tree, so that they can be emitted as nested branches and loops, in either order.
#pragma once

#include "compiler/passes/derivatives/primal.hpp"

namespace kukri::passes::derivatives {

/// Under a block come the arms of its branch, or the loop that it jumps into, and then its sequels.
struct Sequel {
  ir::BlockId block{};
  bool is_certain = false;  ///< It runs whenever the block that it is under does.
};

/// For each block: those in its loop that it immediately dominates, in order, but for its arms.
std::vector<std::vector<Sequel>> find_sequels(const Primal& primal);

/// Whether the only way out of the loop is its header's branch.
bool has_one_exit(const Primal& primal, const Loop& loop);

}  // namespace kukri::passes::derivatives
