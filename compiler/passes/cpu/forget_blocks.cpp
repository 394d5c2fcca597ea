// Most kernels use a thread's and a block's index only in `blockIdx * blockDim + threadIdx`. For them a grid of many
// blocks is the same as one large block, whose threads may be taken in whatever order suits the CPU's memory.
#include <algorithm>

#include "compiler/analysis/slopes.hpp"
#include "compiler/ir/edit.hpp"
#include "compiler/passes/passes.hpp"

namespace kukri::passes {

using namespace ir;

namespace {

/// Whether it meets other threads, or shows the host a thread's turn.
bool needs_blocks(const Instruction& each) {
  const bool writes = each.op == Op::Store || each.op == Op::Copy || each.op == Op::Atomic || each.op == Op::Call;
  return each.reads_afresh() || (each.effect() == Effect::Write && !writes) || each.asks(Special::Lane) ||
         each.asks(Special::DynamicSharedBytes);
}

/// Whether, along this axis, the two indices reach nothing but that sum.
bool uses_only_the_sum(const Function& function, const FlowGraph& graph, int axis, const rt::Extents& block) {
  const analysis::Slopes slopes(function, graph, axis, block);
  const auto is_whole = [&](ValueId id) { return slopes[id].block == slopes[id].thread * block[axis]; };
  bool only_sum = true;
  for_each_instruction(function, [&](ValueId id, const Instruction& each) {
    // A part of the sum will grow to the size of the grid, which only 64 bits are sure to hold.
    const bool makes_sum = slopes[id].is_linear && each.type == Repr::I64;
    only_sum = only_sum && (makes_sum || std::ranges::all_of(each.operands, is_whole));
  });
  return only_sum;
}

/// The axis along which most accesses step to the next element.
int closest_axis(const Function& function, const FlowGraph& graph) {
  std::vector<unsigned> steps(function.values.size());  // A bit for each axis whose index the value follows.
  std::array<int, 3> votes{};
  for (const BlockId where : graph.order()) {
    for (const ValueId id : function[where].body) {
      const Instruction& each = function[id];
      const auto operand = [&](std::size_t i) { return steps[index_of(each.operands[i])]; };
      unsigned& own = steps[index_of(id)];
      switch (each.op) {
        case Op::Special: own = each.asks(Special::Thread) ? 1U << each.axis() : 0; break;
        case Op::Add:
        case Op::Sub:
        case Op::SMin:
        case Op::SMax: own = operand(0) | operand(1); break;
        case Op::Offset: own = operand(1) != 0 ? operand(1) : operand(0); break;
        case Op::Element: {
          const unsigned innermost =
              each.bytes() == kStrided ? 0 : steps[index_of(element_axis(each, element_rank(each) - 1).position)];
          own = innermost != 0 ? innermost : operand(0);
          break;
        }
        case Op::WrapIndex:
        case Op::Truncate:
        case Op::SignExtend:
        case Op::ZeroExtend: own = operand(0); break;
        case Op::Load:
        case Op::Store:
          for (int axis = 0; axis < 3; ++axis)
            votes[axis] += static_cast<int>((operand(0) >> axis) & 1U) * (each.op == Op::Store ? 2 : 1);
          break;
        default: break;
      }
    }
  }
  return static_cast<int>(std::ranges::max_element(votes) - votes.begin());
}

}  // namespace

std::optional<int> forget_blocks(Program& program, const rt::Facts& facts, Assumptions& assumptions) {
  if (!facts.block || has_shared_memory(program) || functions_reaching(program, needs_blocks)[program.entry])
    return std::nullopt;
  // A recursion may yet be made to raise.
  if (std::ranges::any_of(callees_first(program), [&](std::size_t each) { return calls_itself(program, each); }))
    return std::nullopt;
  // An exception tells its thread's place too.
  const std::vector<bool> asks_place =
      functions_reaching(program, [](const Instruction& each) { return each.op == Op::Special || each.raises(); });
  Function& kernel = program.functions[program.entry];
  bool callee_asks = false;
  for_each_instruction(kernel, [&](ValueId, const Instruction& each) {
    callee_asks = callee_asks || (each.op == Op::Call && asks_place[each.callee()]);
  });
  if (callee_asks) return std::nullopt;
  const FlowGraph graph(kernel);
  for (int axis = 0; axis < 3; ++axis) {
    if (!uses_only_the_sum(kernel, graph, axis, *facts.block)) return std::nullopt;
  }
  for (int axis = 0; axis < 3; ++axis) {
    const std::int64_t threads = facts.grid ? (*facts.grid)[axis] * (*facts.block)[axis] : rt::kModest;
    assumptions.specials[special_code(Special::Thread, axis)] = {0, threads - 1};
    assumptions.specials[special_code(Special::Block, axis)] = {0, 0};
  }
  return closest_axis(kernel, graph);
}

}  // namespace kukri::passes
