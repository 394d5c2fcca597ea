#include "compiler/analysis/spinning.hpp"

#include <set>

#include "compiler/ir/edit.hpp"

namespace kukri::analysis {

using namespace ir;

namespace {

void add_reached(const Instruction& each, const std::vector<Memories>& memories, Memories& reached) {
  for (const ValueId operand : each.operands)
    reached.insert(memories[index_of(operand)].begin(), memories[index_of(operand)].end());
}

Memories written_after(const Function& function, const Loop& loop, const std::vector<Memories>& memories) {
  Memories written;
  std::set<BlockId> seen(loop.blocks.begin(), loop.blocks.end());
  for (std::vector<BlockId> pending = loop.blocks; !pending.empty();) {
    const BlockId block = pending.back();
    pending.pop_back();
    for (const ValueId id : loop.holds(block) ? ValueIds() : function[block].body) {
      if (function[id].effect() == Effect::Write) add_reached(function[id], memories, written);
    }
    for (const BlockId next : function[block].targets) {
      if (seen.insert(next).second) pending.push_back(next);
    }
  }
  return written;
}

/// Whether an atomic operation may find the same cell unchanged in every pass, until somebody else changes it.
bool polls(const Function& function, const Instruction& atomic, const std::set<ValueId>& changing) {
  if (atomic.op == Op::CompareSwap)
    return !changing.contains(atomic.operands[0]) && !changing.contains(atomic.operands[1]);
  const bool adds = atomic.atomic() == Atomic::Add || atomic.atomic() == Atomic::Sub;
  return !adds || function.constant(atomic.operands.back()) == 0U;
}

/// The values that may be others in each pass: parameters, what is read of what the loop writes, and all that
/// follows from those.
std::set<ValueId> changing_values(const Function& function, const Loop& loop, const std::vector<Memories>& memories,
                                  const Memories& written) {
  std::set<ValueId> changing;
  for (std::size_t before = SIZE_MAX; before != changing.size();) {
    before = changing.size();
    for (const BlockId block : loop.blocks) {
      changing.insert(function[block].parameters.begin(), function[block].parameters.end());
      for (const ValueId id : function[block].body) {
        const auto changes = [&](ValueId operand) { return changing.contains(operand); };
        const bool rereads =
            function[id].is(kAccess) && may_overlap(memories[index_of(function[id].operands.front())], written, true);
        if (rereads || std::ranges::any_of(function[id].operands, changes)) changing.insert(id);
      }
    }
  }
  return changing;
}

}  // namespace

Spinning how_it_spins(const Function& function, const Loop& loop, const std::vector<Memories>& memories) {
  Memories written;
  for (const BlockId block : loop.blocks) {
    for (const ValueId id : function[block].body) {
      if (function[id].effect() == Effect::Write) add_reached(function[id], memories, written);
    }
  }
  const std::set<ValueId> changing = changing_values(function, loop, memories, written);
  const std::vector<int> uses = count_uses(function);
  Memories read;
  bool fences = false;
  for (const BlockId block : loop.blocks) {
    for (const ValueId id : function[block].body) {
      const Instruction& each = function[id];
      const bool is_looked_at = each.is(kAtomic) && uses[index_of(id)] > 0;
      if (each.op == Op::Sleep || each.reads_afresh() || each.is(kOpaque) ||
          (is_looked_at && polls(function, each, changing)))
        return Spinning::ForAnyone;
      fences = fences || each.op == Op::Fence || each.op == Op::Call;
      if (each.op == Op::Load || each.op == Op::Call || is_looked_at) add_reached(each, memories, read);
    }
  }
  if (!may_overlap(read, written, true) || may_overlap(read, written_after(function, loop, memories), true))
    return Spinning::ForAnyone;
  return fences ? Spinning::ForOthers : Spinning::NotAtAll;
}

}  // namespace kukri::analysis
