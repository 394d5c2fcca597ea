// A converged warp makes each access before any of its lanes makes the next, and programs rely on it. Wherever lanes
// may meet in memory, a Wait::Step stands before the later access. A GPU's compilers move no access across it, and on
// the CPU a lane waits there for the lanes of its warp that are behind it.
#include <algorithm>
#include <map>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "compiler/analysis/loops.hpp"
#include "compiler/analysis/meetings.hpp"
#include "compiler/analysis/spinning.hpp"
#include "compiler/ir/builder.hpp"
#include "compiler/passes/passes.hpp"

namespace kukri::passes {

using namespace ir;
using analysis::Access;

namespace {

bool is_gpu(Stepping stepping) { return stepping == Stepping::Gpu || stepping == Stepping::GeneralGpu; }

bool needs_step(const analysis::Meetings& meetings, const Access& a, const Access& b, Stepping stepping) {
  if (stepping == Stepping::Sanitizer && !a.is_atomic && !b.is_atomic) return false;
  // A GPU keeps the order of the passes of one atomic operation by itself.
  if (is_gpu(stepping) && a.is_atomic && a.instruction == b.instruction) return false;
  const bool is_spared = stepping == Stepping::GeneralGpu && !meetings.may_share_array(a, b);
  return !is_spared && meetings.may_meet(a, b);
}

/// A Copy both loads and stores. Where one lane may store what another loads, it goes through a local buffer, so that a
/// Step can stand between the two. Returns whether any did.
bool split_copies(Function& function, const analysis::Meetings& meetings, Stepping stepping) {
  const std::vector<Access>& accesses = meetings.accesses();
  std::vector<Access> copies;
  for (std::size_t i = 1; i < accesses.size(); ++i) {
    const Access& from = accesses[i];
    const Access& to = accesses[i - 1];
    if (function[from.instruction].op == Op::Copy && from.instruction == to.instruction &&
        needs_step(meetings, from, to, stepping))
      copies.push_back(from);
  }
  Builder b(function);
  for (const Access& each : copies) {
    const Instruction copy = function[each.instruction];
    ValueIds& body = function[each.block].body;
    const ValueIds rest(std::ranges::find(body, each.instruction), body.end());
    body.resize(body.size() - rest.size());
    b.move_to(each.block);
    b.span = copy.span;
    const ValueId buffer = b.local(copy.bytes(), copy.alignment());
    b.emit_like(copy, {buffer, each.pointer});
    function[each.instruction].operands.back() = buffer;
    std::ranges::copy(rest, std::back_inserter(body));
  }
  return !copies.empty();
}

/// On the CPU, lanes give up waiting for others that yield for too long. They never give up at a Step.
void await_loops_that_end(const Program& program, Function& function, const FlowGraph& graph) {
  const analysis::Loops loops(function, graph);
  const std::vector<analysis::Memories> memories = analysis::find_memories(program, function, graph);
  for (const BlockId block : graph.order()) {
    const analysis::Loop* const loop = loops.innermost(block);
    for (const ValueId id : function[block].body) {
      if (function[id].waits_for(Wait::Yield) && loop != nullptr &&
          how_it_spins(function, *loop, memories) == analysis::Spinning::NotAtAll)
        function[id] = {Op::Wait,         Repr::Void, 0, static_cast<int>(Wait::Step), function[id].operands,
                        function[id].span};
    }
  }
}

/// Whether every lane of the warp stops there until the others have come.
bool gathers_warp(const Function& function, const Instruction& each) {
  if (each.waits_for(Wait::Warp)) return function.constant(each.operands.front()) == 0xFFFFFFFFU;
  return each.op == Op::Wait && (rt::cpu::is_barrier(each.wait()) || each.wait() == Wait::Grid);
}

class Stepper {
 public:
  Stepper(Function& function, const analysis::Meetings& meetings, Stepping stepping)
      : function_(function),
        meetings_(meetings),
        graph_(meetings.graph()),
        accesses_(meetings.accesses()),
        stepping_(stepping) {
    for (std::size_t i = 0; i < accesses_.size(); ++i) made_by_[accesses_[i].instruction].push_back(i);
  }

  /// Returns whether it has placed any.
  bool run() {
    find_kinds();
    const std::vector<Set> on_entry = find_unordered_on_entry();
    for (const BlockId block : graph_.order()) choose_steps(block, on_entry[index_of(block)]);
    const bool gets_masks = is_gpu(stepping_) || stepping_ == Stepping::GpuOnCpu;
    if (!gets_masks && !stepped_.empty()) keep_passes_apart();
    insert_steps();
    return !stepped_.empty();
  }

 private:
  /// A bit for each access.
  using Set = std::vector<std::uint64_t>;

  /// The accesses that the next may overtake, with only the first of each kind.
  struct Unordered {
    void add(const Access& access, std::size_t kind) {
      if (kind == kAlone || kinds.insert(kind).second) (access.writes ? writes : reads).push_back(&access);
    }

    std::vector<const Access*> reads, writes;
    std::unordered_set<std::size_t> kinds;
  };
  static constexpr std::size_t kAlone = SIZE_MAX;

  /// Plain accesses that repeat each other within a block, with no wait between, meet just the same others.
  void find_kinds() {
    kinds_.assign(accesses_.size(), kAlone);
    for (const BlockId block : graph_.order()) {
      std::map<std::pair<ValueId, bool>, std::size_t> first;
      for (const ValueId id : function_[block].body) {
        if (function_[id].op == Op::Wait) first.clear();
        for (const std::size_t i : made_by(id)) {
          if (accesses_[i].is_atomic) continue;
          const auto [entry, is_new] = first.try_emplace({accesses_[i].pointer, accesses_[i].writes}, i);
          if (!is_new) kinds_[i] = kinds_[entry->second] = entry->second;
        }
      }
    }
  }

  std::span<const std::size_t> made_by(ValueId id) const {
    const auto found = made_by_.find(id);
    return found == made_by_.end() ? std::span<const std::size_t>() : found->second;
  }

  /// The accesses that may have been made since the last barrier. A Step does not clear them, since the lanes that
  /// went round it have not waited for those that came to it.
  std::vector<Set> find_unordered_on_entry() const {
    std::vector<Set> on_entry(function_.blocks.size(), Set((accesses_.size() + 63) / 64));
    for (bool grew = true; std::exchange(grew, false);) {
      for (const BlockId block : graph_.order()) {
        Set made = on_entry[index_of(block)];
        for (const ValueId id : function_[block].body) {
          if (gathers_warp(function_, function_[id])) std::ranges::fill(made, 0);
          for (const std::size_t i : made_by(id)) made[i / 64] |= std::uint64_t{1} << (i % 64);
        }
        for (const BlockId next : function_[block].targets) {
          Set& theirs = on_entry[index_of(next)];
          for (std::size_t word = 0; word < made.size(); ++word) {
            grew = grew || ((made[word] & ~theirs[word]) != 0 && graph_.is_back_edge(block, next));
            theirs[word] |= made[word];
          }
        }
      }
    }
    return on_entry;
  }

  void choose_steps(BlockId block, const Set& on_entry) {
    const ValueIds& body = function_[block].body;
    if (std::ranges::all_of(body, [&](ValueId id) { return made_by(id).empty(); })) return;
    Unordered unordered;
    for (std::size_t i = 0; i < accesses_.size(); ++i) {
      if (((on_entry[i / 64] >> (i % 64)) & 1U) != 0) unordered.add(accesses_[i], kinds_[i]);
    }
    for (const ValueId id : body) {
      const auto follows_any = [&](std::size_t later) {
        const auto precedes = [&](const Access* earlier) {
          return needs_step(meetings_, *earlier, accesses_[later], stepping_);
        };
        return std::ranges::any_of(unordered.writes, precedes) ||
               (accesses_[later].writes && std::ranges::any_of(unordered.reads, precedes));
      };
      if (std::ranges::any_of(made_by(id), follows_any)) stepped_.insert(id);
      if (stepped_.contains(id) || gathers_warp(function_, function_[id])) unordered = {};
      for (const std::size_t i : made_by(id)) unordered.add(accesses_[i], kinds_[i]);
    }
  }

  /// The CPU runs first the lanes that are furthest back in the code. So that none overtakes the others by starting a
  /// loop's next pass, they all wait at its end.
  void keep_passes_apart() {
    const analysis::Loops loops(function_, graph_);
    // Inner loops first, since their Steps count for those around them.
    for (auto loop = loops.all().rbegin(); loop != loops.all().rend(); ++loop) {
      std::vector<BlockId> blocks = loop->blocks;
      if (std::ranges::none_of(blocks, [&](BlockId block) { return has_step(block); })) continue;
      std::ranges::sort(blocks, {}, [&](BlockId block) { return loops.place(block); });
      for (const BlockId latch : loop->latches) {
        if (!holds_lanes_back(loops, *loop, blocks, latch)) stepped_.insert(function_[latch].body.back());
      }
    }
  }

  /// Whether all lanes gather at the last place in a pass where any waits, or else before the first Step of the next.
  bool holds_lanes_back(const analysis::Loops& loops, const analysis::Loop& loop, const std::vector<BlockId>& blocks,
                        BlockId latch) const {
    bool has_stepped = false;
    bool gathers_last = false;
    for (const BlockId block : blocks) {
      const bool all_pass = loops.innermost(block) == &loop && graph_.dominates(block, latch);
      for (const ValueId id : function_[block].body) {
        const Instruction& each = function_[id];
        if (stepped_.contains(id)) {
          has_stepped = true;
          gathers_last = all_pass;
        }
        if (each.op != Op::Wait) continue;
        if (all_pass && !has_stepped && gathers_warp(function_, each)) return true;
        gathers_last = all_pass && (gathers_warp(function_, each) || each.waits_for(Wait::Yield));
      }
    }
    return gathers_last;
  }

  bool has_step(BlockId block) const {
    return std::ranges::any_of(function_[block].body, [&](ValueId id) { return stepped_.contains(id); });
  }

  void insert_steps() {
    Builder b(function_);
    for (const BlockId block : graph_.order()) {
      if (!has_step(block)) continue;
      b.move_to(block);
      for (const ValueId id : std::exchange(function_[block].body, {})) {
        b.span = function_[id].span;
        if (stepped_.contains(id)) b.wait(Wait::Step);
        function_[block].body.push_back(id);
      }
    }
  }

  Function& function_;
  const analysis::Meetings& meetings_;
  const FlowGraph& graph_;
  const std::vector<Access>& accesses_;
  Stepping stepping_;
  std::unordered_map<ValueId, std::vector<std::size_t>> made_by_;
  std::vector<std::size_t> kinds_;       ///< For each access, the first that is like it, or kAlone.
  std::unordered_set<ValueId> stepped_;  ///< The instructions that get a Step before them.
};

}  // namespace

bool keep_warps_in_step(const Program& program, Function& function, const Assumptions& assumptions,
                        analysis::Threads threads, Stepping stepping) {
  threads.ignores_twins = is_gpu(stepping);
  std::optional<analysis::Meetings> meetings(std::in_place, program, function, assumptions, threads);
  if (split_copies(function, *meetings, stepping)) meetings.emplace(program, function, assumptions, threads);
  if (meetings->accesses().empty() || !Stepper(function, *meetings, stepping).run()) return false;
  if (stepping == Stepping::Cpu) await_loops_that_end(program, function, meetings->graph());
  return true;
}

}  // namespace kukri::passes
