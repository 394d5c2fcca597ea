#include "compiler/analysis/guards.hpp"

#include <algorithm>

namespace kukri::analysis {

using namespace ir;

namespace {

constexpr int kDeepest = 16;

bool has_effects(const Function& function, BlockId block) {
  return std::ranges::any_of(function[block].body, [&](ValueId id) {
    return id != function[block].body.back() && has_side_effects(function, function[id]);
  });
}

bool only_returns(const Function& function, BlockId block) {
  for (std::size_t steps = 0; steps < function.blocks.size() && !has_effects(function, block); ++steps) {
    const Op end = function[function[block].body.back()].op;
    if (end != Op::Jump) return end == Op::Return;
    block = function[block].targets.front();
  }
  return false;
}

void add_guards(const Function& function, ValueId condition, bool holds, int depth, std::vector<Guard>& guards) {
  const Instruction& each = function[condition];
  if (depth == kDeepest) return;
  if (each.op == (holds ? Op::And : Op::Or)) {
    for (const ValueId operand : each.operands) add_guards(function, operand, holds, depth + 1, guards);
  } else if (each.op == Op::Xor && function.constant(each.operands[1]) == 1) {
    add_guards(function, each.operands[0], !holds, depth + 1, guards);
  } else if (each.op == Op::SLt || each.op == Op::SLe) {
    guards.push_back(
        {each.operands[holds ? 0 : 1], each.operands[holds ? 1 : 0], (each.op == Op::SLt) == holds, condition, holds});
  }
}

}  // namespace

std::vector<Guard> opening_guards(const Function& function, const FlowGraph& graph) {
  std::vector<Guard> guards;
  const auto is_header = [&](BlockId block) {
    return std::ranges::any_of(graph.predecessors(block),
                               [&](BlockId from) { return graph.is_back_edge(from, block); });
  };
  for (BlockId block{}; !is_header(block) && !has_effects(function, block);) {
    const std::vector<BlockId>& targets = function[block].targets;
    const Instruction& end = function[function[block].body.back()];
    if (end.op != Op::Branch) break;
    const bool goes_on_if = only_returns(function, targets[1]);
    if (!goes_on_if && !only_returns(function, targets[0])) break;
    add_guards(function, end.operands.front(), goes_on_if, 0, guards);
    block = targets[goes_on_if ? 0 : 1];
  }
  return guards;
}

}  // namespace kukri::analysis
