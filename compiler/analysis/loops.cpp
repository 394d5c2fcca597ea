#include "compiler/analysis/loops.hpp"

#include <queue>

namespace kukri::analysis {

using namespace ir;

Loops::Loops(const Function& function, const FlowGraph& graph)
    : innermost_(function.blocks.size(), -1), places_(function.blocks.size()) {
  std::vector<int> depths(function.blocks.size());
  for (const BlockId header : graph.order()) {
    Loop loop{header, graph.loop_at(header), {}, depths[index_of(header)]};
    if (loop.blocks.empty()) continue;
    for (const BlockId from : graph.predecessors(header)) {
      if (graph.is_back_edge(from, header)) loop.latches.push_back(from);
    }
    for (const BlockId block : loop.blocks) {
      innermost_[index_of(block)] = static_cast<int>(loops_.size());
      // A loop is entered from the depth around it.
      if (block != header) ++depths[index_of(block)];
    }
    loops_.push_back(std::move(loop));
  }
  find_places(function, graph, depths);
}

const Loop* Loops::innermost(BlockId block) const {
  const int index = innermost_[index_of(block)];
  return index < 0 ? nullptr : &loops_[index];
}

/// A topological sort that always takes the deepest block that is ready.
void Loops::find_places(const Function& function, const FlowGraph& graph, const std::vector<int>& depths) {
  std::vector<int> awaited(function.blocks.size());
  for (const BlockId from : graph.order()) {
    for (const BlockId to : function[from].targets) awaited[index_of(to)] += graph.is_back_edge(from, to) ? 0 : 1;
  }
  const auto comes_later = [&](BlockId a, BlockId b) {
    return std::pair(-depths[index_of(a)], a) > std::pair(-depths[index_of(b)], b);
  };
  std::priority_queue<BlockId, std::vector<BlockId>, decltype(comes_later)> ready(comes_later);
  ready.push(BlockId{});
  for (std::size_t place = 0; !ready.empty(); ++place) {
    const BlockId from = ready.top();
    places_[index_of(from)] = place;
    ready.pop();
    for (const BlockId to : function[from].targets) {
      if (!graph.is_back_edge(from, to) && --awaited[index_of(to)] == 0) ready.push(to);
    }
  }
}

}  // namespace kukri::analysis
