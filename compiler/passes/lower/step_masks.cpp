// A GPU usually brings a warp's lanes together again after a branch or a loop, but not always. So a Step cannot just
// wait for the lanes that are active. The kernel keeps the mask of those that take the same path, and waits for them.
#include <algorithm>
#include <set>
#include <utility>

#include "compiler/analysis/spinning.hpp"
#include "compiler/ir/builder.hpp"
#include "compiler/passes/passes.hpp"

namespace kukri::passes {

using namespace ir;

namespace {

/// Such code may hold one lane until another has gone further.
bool is_opaque(const Instruction& each) { return each.is(kOpaque); }
bool is_step(const Instruction& each) { return each.waits_for(Wait::Step); }

class MaskTracker {
 public:
  MaskTracker(const Program& program, Function& function, bool is_kernel)
      : function_(function),
        graph_(function),
        loops_(function, graph_),
        is_kernel_(is_kernel),
        b_(function),
        sources_(function.blocks.size()),
        is_needed_(function.blocks.size()),
        masks_(function.blocks.size()),
        ballots_(function.blocks.size()) {
    const std::vector<analysis::Memories> memories = analysis::find_memories(program, function, graph_);
    const auto yields = [](const Instruction& each) { return each.waits_for(Wait::Yield); };
    for (const BlockId block : graph_.order()) {
      const analysis::Loop* const loop = loops_.innermost(block);
      if (holds(block, yields) &&
          (loop == nullptr || how_it_spins(function, *loop, memories) == analysis::Spinning::ForAnyone))
        spinning_.insert(block);
    }
  }

  void run() {
    find_needed();
    for (const BlockId block : graph_.order()) {
      if (is_needed_[index_of(block)]) track(block);
    }
    for (const BlockId header : graph_.order()) {
      if (!is_needed_[index_of(header)] || !is_header(header)) continue;
      for (const BlockId from : sources_[index_of(header)])
        function_[function_[from].body.back()].operands.push_back(masks_[index_of(from)]);
    }
  }

 private:
  template <class Predicate>
  bool holds(BlockId block, Predicate matches) const {
    return std::ranges::any_of(function_[block].body, [&](ValueId id) { return matches(function_[id]); });
  }
  Op end_of(BlockId block) const { return function_[function_[block].body.back()].op; }
  bool is_header(BlockId block) const {
    return loops_.innermost(block) != nullptr && loops_.innermost(block)->header == block;
  }
  bool only_returns(BlockId block) const {
    return function_[block].body.size() == 1 && function_[block].targets.empty();
  }

  void find_needed() {
    std::vector<BlockId> pending;
    std::ranges::copy_if(graph_.order(), std::back_inserter(pending),
                         [&](BlockId block) { return holds(block, is_step); });
    while (!pending.empty()) {
      const BlockId block = pending.back();
      pending.pop_back();
      if (is_needed_[index_of(block)]) continue;
      is_needed_[index_of(block)] = true;
      sources_[index_of(block)] = sources_of(block);
      std::ranges::copy(sources_[index_of(block)], std::back_inserter(pending));
    }
  }

  /// The blocks whose masks this one's comes from. With none, it is that of the lanes which happen to be active.
  std::vector<BlockId> sources_of(BlockId block) const {
    // Lanes that return from a device function have not ended, so they could not be waited for.
    if (!is_kernel_ || block == BlockId{}) return {};
    const std::vector<BlockId>& from = graph_.predecessors(block);
    if (is_header(block)) {
      const bool all_jump = std::ranges::all_of(from, [&](BlockId each) { return end_of(each) == Op::Jump; });
      return from.size() == 2 && all_jump ? from : std::vector<BlockId>();
    }
    const bool is_join = from.size() > 1 || loops_.innermost(from.front()) != loops_.innermost(block);
    if (is_join && all_arrive(fork_of(block), block)) return {fork_of(block)};
    return from.size() == 1 && end_of(from.front()) != Op::Switch ? from : std::vector<BlockId>();
  }

  /// The last block before it that every lane passes, and passes once.
  BlockId fork_of(BlockId join) const {
    BlockId fork = graph_.immediate_dominator(join);
    while (fork != BlockId{} && loops_.innermost(fork) != loops_.innermost(join))
      fork = graph_.immediate_dominator(fork);
    return fork;
  }

  /// Whether each lane that leaves `fork` reaches `join` or ends, and waits for no other on the way.
  bool all_arrive(BlockId fork, BlockId join) const {
    const auto may_wait = [](const Instruction& each) {
      return (each.op == Op::Wait && !is_step(each) && each.wait() != Wait::Yield) || is_opaque(each);
    };
    std::set<BlockId> between;
    for (std::vector<BlockId> pending = function_[fork].targets; !pending.empty();) {
      const BlockId block = pending.back();
      pending.pop_back();
      if (block == join || only_returns(block) || !between.insert(block).second) continue;
      if (block == fork || !graph_.dominates(fork, block) || holds(block, may_wait) || spinning_.contains(block))
        return false;
      // Of two ways out of a loop, only the later may wait for the other's lanes to end.
      if (loops_.place(block) > loops_.place(join) && holds(block, is_step)) return false;
      std::ranges::copy(function_[block].targets, std::back_inserter(pending));
    }
    // Lanes that went round the join could wait, further on, for those that are waiting for them.
    const auto is_inside = [&](BlockId block) { return block == fork || between.contains(block); };
    const auto has_no_other_way_in = [&](BlockId block) {
      return std::ranges::all_of(graph_.predecessors(block), is_inside);
    };
    return std::ranges::all_of(between, has_no_other_way_in);
  }

  ValueId active_lanes() {
    return b_.emit(Op::Wait, Repr::I32, {b_.i32(-1), b_.i32(0), b_.i32(0)}, static_cast<int>(Wait::ActiveMask));
  }

  ValueId mask_on_entry(BlockId block) {
    const std::vector<BlockId>& sources = sources_[index_of(block)];
    if (sources.empty()) return is_kernel_ && block == BlockId{} ? b_.i32(-1) : active_lanes();
    if (is_header(block)) return b_.parameter(block, Repr::I32);
    const BlockId source = sources.front();
    const ValueId mask = masks_[index_of(source)];
    const std::vector<BlockId>& sides = function_[source].targets;
    const bool is_side = end_of(source) == Op::Branch && graph_.predecessors(block) == sources;
    // Nobody waits for a lane that has ended.
    if (!is_side || only_returns(sides[sides.front() == block ? 1 : 0])) return mask;
    const ValueId taken = ballot_at(source);
    return sides.front() == block ? taken : b_.op(Op::Xor, {mask, taken});
  }

  /// The lanes that take the first side of the block's branch.
  ValueId ballot_at(BlockId block) {
    std::optional<ValueId>& ballot = ballots_[index_of(block)];
    if (ballot) return *ballot;
    Builder b(function_);
    b.move_to(block);
    const ValueId end = function_[block].body.back();
    b.span = function_[end].span;
    function_[block].body.pop_back();
    const ValueIds operands = {masks_[index_of(block)], function_[end].operands.front(), b.i32(0)};
    ballot = b.emit(Op::Wait, Repr::I32, operands, static_cast<int>(Wait::Ballot));
    function_[block].body.push_back(end);
    return *ballot;
  }

  void track(BlockId block) {
    const ValueIds body = function_[block].body;
    b_.move_to(block);
    b_.span = function_[body.front()].span;
    function_[block].body.clear();
    ValueId mask = mask_on_entry(block);
    for (const ValueId id : body) {
      if (is_step(function_[id])) {
        b_.span = function_[id].span;
        b_.emit(Op::Wait, Repr::Void, {mask, b_.i32(0), b_.i32(0)}, static_cast<int>(Wait::Warp));
      } else {
        function_[block].body.push_back(id);
      }
      if (is_opaque(function_[id])) mask = active_lanes();
    }
    masks_[index_of(block)] = mask;
  }

  Function& function_;
  FlowGraph graph_;
  analysis::Loops loops_;
  bool is_kernel_;
  Builder b_;
  std::vector<std::vector<BlockId>> sources_;
  std::set<BlockId> spinning_;  ///< Those where a lane yields in a loop that may be waiting for others.
  std::vector<bool> is_needed_;
  ValueIds masks_;  ///< At each block's end.
  std::vector<std::optional<ValueId>> ballots_;
};

}  // namespace

void give_steps_masks(const Program& program, Function& function, bool is_kernel) {
  MaskTracker(program, function, is_kernel).run();
}

}  // namespace kukri::passes
