// The shape of a function's control flow, and of a program's calls.
#pragma once

#include "compiler/ir/ir.hpp"

namespace kukri::ir {

/// A snapshot: it does not follow later changes to the function's edges.
class FlowGraph {
 public:
  explicit FlowGraph(const Function& function);

  /// The reachable blocks, each before its successors except along a loop's back edge.
  const std::vector<BlockId>& order() const { return order_; }
  bool is_reachable(BlockId block) const { return position_[index_of(block)] != kNowhere; }
  const std::vector<BlockId>& predecessors(BlockId block) const { return predecessors_[index_of(block)]; }
  BlockId immediate_dominator(BlockId block) const { return dominator_[index_of(block)]; }
  bool dominates(BlockId a, BlockId b) const {
    return enter_[index_of(a)] <= enter_[index_of(b)] && leave_[index_of(b)] <= leave_[index_of(a)];
  }
  bool is_back_edge(BlockId from, BlockId to) const { return position_[index_of(to)] <= position_[index_of(from)]; }
  /// The blocks of the loop that starts at `header`; empty if none does.
  std::vector<BlockId> loop_at(BlockId header) const;

 private:
  static constexpr std::size_t kNowhere = SIZE_MAX;

  void find_order(const Function& function);
  void find_dominators();
  void number_dominator_tree();

  std::vector<BlockId> order_;
  std::vector<std::size_t> position_;
  std::vector<std::vector<BlockId>> predecessors_;
  std::vector<BlockId> dominator_;
  std::vector<std::size_t> enter_, leave_;
};

/// Calls `visit(id, instruction)` for every instruction in a block.
template <class F, class Visit>
void for_each_instruction(F& function, Visit visit) {
  for (const Block& block : function.blocks) {
    for (const ValueId id : block.body) visit(id, function[id]);
  }
}

/// For each value, the block that it is in or is a parameter of. A literal counts as the entry's.
std::vector<BlockId> home_blocks(const Function& function);

/// The functions that the entry reaches, each after those that it calls, except in a cycle.
std::vector<std::size_t> callees_first(const Program& program);

/// For each function: whether it, or anything that it calls, holds an instruction that `matches`.
std::vector<bool> functions_reaching(const Program& program, bool (*matches)(const Instruction&));

}  // namespace kukri::ir
