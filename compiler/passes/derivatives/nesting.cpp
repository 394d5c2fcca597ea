#include "compiler/passes/derivatives/nesting.hpp"

namespace kukri::passes::derivatives {

using namespace ir;

namespace {

/// Whether every path from one block comes to the other within the same pass, unless it raises.
bool always_reaches(const Primal& primal, BlockId from, BlockId to) {
  const Loop* const loop = primal.loops.innermost(from);
  std::set<BlockId> seen;
  for (std::vector<BlockId> pending = {from}; !pending.empty();) {
    const BlockId block = pending.back();
    pending.pop_back();
    if (primal.end_of(block).op == Op::Return) return false;
    for (const BlockId target : primal.function[block].targets) {
      if (loop != nullptr && (target == loop->header || !loop->holds(target))) return false;
      if (!primal.graph.dominates(from, target)) return false;
      if (target != to && seen.insert(target).second) pending.push_back(target);
    }
  }
  return true;
}

}  // namespace

std::vector<std::vector<Sequel>> find_sequels(const Primal& primal) {
  std::vector<std::vector<Sequel>> sequels(primal.function.blocks.size());
  for (const BlockId block : std::span(primal.graph.order()).subspan(1)) {
    const Loop* const loop = primal.loops.innermost(block);
    if (primal.loop_at(block) != nullptr) continue;
    BlockId above = primal.graph.immediate_dominator(block);
    const std::vector<BlockId>& ways = primal.function[above].targets;
    if (primal.loops.innermost(above) == loop && ways.size() > 1 && std::ranges::count(ways, block) > 0) continue;
    while (primal.loops.innermost(above) != loop) above = primal.graph.immediate_dominator(above);
    sequels[index_of(above)].push_back({block, always_reaches(primal, above, block)});
  }
  return sequels;
}

bool has_one_exit(const Primal& primal, const Loop& loop) {
  const auto exits = [&](BlockId block) {
    return std::ranges::count_if(primal.function[block].targets, [&](BlockId target) { return !loop.holds(target); });
  };
  return primal.end_of(loop.header).op == Op::Branch && exits(loop.header) == 1 &&
         std::ranges::count_if(loop.blocks, exits) == 1;
}

}  // namespace kukri::passes::derivatives
