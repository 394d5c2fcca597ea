// A GPU usually brings a warp's lanes together again after a branch or a loop, but not always. Before a Step it must,
// so the lanes note who is active where they part, and wait for those where they meet.
#include <algorithm>
#include <set>
#include <utility>

#include "compiler/analysis/loops.hpp"
#include "compiler/ir/builder.hpp"
#include "compiler/passes/passes.hpp"

namespace kukri::passes {

using namespace ir;

namespace {

class Reconverger {
 public:
  explicit Reconverger(Function& function) : function_(function), graph_(function), loops_(function, graph_) {
    for (const BlockId block : graph_.order()) {
      if (holds(block, [](const Instruction& each) { return each.waits_for(Wait::Step); })) stepping_.push_back(block);
    }
  }

  void run() {
    std::vector<std::pair<BlockId, BlockId>> pairs;
    for (const BlockId join : graph_.order()) {
      if (!is_join(join) || !leads_to_step(join)) continue;
      const BlockId fork = fork_of(join);
      if (all_arrive(fork, join)) pairs.emplace_back(fork, join);
    }
    for (const auto& [fork, join] : pairs) connect(fork, join);
  }

 private:
  template <class Predicate>
  bool holds(BlockId block, Predicate matches) const {
    return std::ranges::any_of(function_[block].body, [&](ValueId id) { return matches(function_[id]); });
  }

  bool is_join(BlockId block) const {
    const std::vector<BlockId>& from = graph_.predecessors(block);
    const analysis::Loop* const loop = loops_.innermost(block);
    if (from.empty() || (loop != nullptr && loop->header == block)) return false;
    return from.size() > 1 || loops_.innermost(from.front()) != loop;
  }

  bool leads_to_step(BlockId join) const {
    const analysis::Loop* const loop = loops_.innermost(join);
    return std::ranges::any_of(stepping_, [&](BlockId step) {
      return loop != nullptr ? std::ranges::binary_search(loop->blocks, step) : graph_.dominates(join, step);
    });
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
      return (each.op == Op::Wait && !each.waits_for(Wait::Step)) || each.op == Op::Assembly || each.op == Op::Foreign;
    };
    std::set<BlockId> between;
    for (std::vector<BlockId> pending = function_[fork].targets; !pending.empty();) {
      const BlockId block = pending.back();
      pending.pop_back();
      if (block == join || only_returns(block) || !between.insert(block).second) continue;
      if (block == fork || !graph_.dominates(fork, block) || holds(block, may_wait)) return false;
      std::ranges::copy(function_[block].targets, std::back_inserter(pending));
    }
    // Lanes that went round the join could wait, further on, for those that are waiting for them.
    return std::ranges::all_of(between, [&](BlockId block) {
      return std::ranges::all_of(graph_.predecessors(block),
                                 [&](BlockId from) { return from == fork || between.contains(from); });
    });
  }

  bool only_returns(BlockId block) const {
    return function_[block].body.size() == 1 && function_[block].targets.empty();
  }

  void connect(BlockId fork, BlockId join) {
    Builder b(function_);
    const ValueId end = function_[fork].body.back();
    b.span = function_[end].span;
    b.move_to(fork);
    function_[fork].body.pop_back();
    const ValueId lanes =
        b.emit(Op::Wait, Repr::I32, {b.i32(-1), b.i32(0), b.i32(0)}, static_cast<int>(Wait::ActiveMask));
    function_[fork].body.push_back(end);

    b.move_to(join);
    const ValueIds rest = std::exchange(function_[join].body, {});
    b.emit(Op::Wait, Repr::Void, {lanes, b.i32(0), b.i32(0)}, static_cast<int>(Wait::Warp));
    std::ranges::copy(rest, std::back_inserter(function_[join].body));
  }

  Function& function_;
  FlowGraph graph_;
  analysis::Loops loops_;
  std::vector<BlockId> stepping_;
};

}  // namespace

void reconverge_before_steps(Function& function) { Reconverger(function).run(); }

}  // namespace kukri::passes
