// A function's loops, and how they nest.
#pragma once

#include <algorithm>

#include "compiler/ir/graph.hpp"

namespace kukri::analysis {

struct Loop {
  ir::BlockId header{};
  std::vector<ir::BlockId> blocks;   ///< Sorted. Those of its inner loops too.
  std::vector<ir::BlockId> latches;  ///< The blocks that lead back to the header.
  int depth = 0;                     ///< How many loops are around it.

  bool holds(ir::BlockId block) const { return std::ranges::binary_search(blocks, block); }
};

/// A snapshot, like the graph that it is made from.
class Loops {
 public:
  Loops(const ir::Function& function, const ir::FlowGraph& graph);

  /// Each comes before the loops inside it.
  const std::vector<Loop>& all() const { return loops_; }
  /// Null outside every loop.
  const Loop* innermost(ir::BlockId block) const;
  /// A block's place in the order in which a converged warp takes them: both sides of a branch before what follows it,
  /// and all of a loop before any way out of it.
  std::size_t place(ir::BlockId block) const { return places_[ir::index_of(block)]; }

 private:
  void find_places(const ir::Function& function, const ir::FlowGraph& graph, const std::vector<int>& depths);

  std::vector<Loop> loops_;
  std::vector<int> innermost_;
  std::vector<std::size_t> places_;
};

}  // namespace kukri::analysis
