#include "compiler/passes/cpu/cuts.hpp"

#include <algorithm>
#include <utility>

#include "compiler/analysis/loops.hpp"
#include "compiler/ir/builder.hpp"
#include "compiler/ir/edit.hpp"
#include "compiler/ir/graph.hpp"

namespace kukri::passes {

using namespace ir;

namespace {

/// The longest chain of operations that is repeated rather than kept.
constexpr int kRecomputedDepth = 12;

std::vector<Cut> split_at_waits(Function& function) {
  std::vector<Cut> cuts;
  Builder b(function);
  for (std::size_t index = 0; index < function.blocks.size(); ++index) {
    const auto block = static_cast<BlockId>(index);
    const ValueIds& body = function[block].body;
    const auto wait = std::ranges::find_if(body, [&](ValueId id) { return function[id].op == Op::Wait; });
    if (wait == body.end()) continue;
    const ValueId id = *wait;
    cuts.push_back({id, split_block(function, block, wait - body.begin() + 1), {}});
    b.move_to(block);
    b.jump(cuts.back().start);
  }
  return cuts;
}

/// The scheduler tells from the regions' numbers which lanes are behind.
void sort_cuts(const Function& function, const FlowGraph& graph, std::vector<Cut>& cuts) {
  const analysis::Loops loops(function, graph);
  std::ranges::sort(cuts, {}, [&](const Cut& cut) { return loops.place(cut.start); });
}

bool is_cheap(const Instruction& instruction) {
  if (instruction.op == Op::Local || instruction.op == Op::Special) return true;
  return instruction.is(kComputation | kAddress) && !instruction.is(kDivision) && !is_float(instruction.type);
}

std::vector<bool> find_recomputed(const Function& function, const FlowGraph& graph) {
  std::vector<int> depths(function.values.size(), kRecomputedDepth + 1);
  for (const ValueId parameter : function.parameters()) depths[index_of(parameter)] = 0;
  for (const BlockId block : graph.order()) {
    for (const ValueId id : function[block].body) {
      if (!is_cheap(function[id])) continue;
      int depth = 0;
      for (const ValueId operand : function[id].operands)
        depth = std::max(depth, function[operand].is(kLiteral) ? 0 : depths[index_of(operand)]);
      depths[index_of(id)] = depth + 1;
    }
  }
  std::vector<bool> recomputed(function.values.size());
  for (std::size_t i = 0; i < recomputed.size(); ++i)
    recomputed[i] = depths[i] <= kRecomputedDepth || function.values[i].is(kLiteral);
  return recomputed;
}

/// A guess will do, since the threads' values are compared before they run.
std::vector<bool> find_common(const Function& function, const FlowGraph& graph) {
  std::vector<bool> common(function.values.size(), true);
  bool changed = true;
  const auto differs = [&](ValueId id) { return !common[index_of(id)]; };
  const auto rule_out = [&](ValueId id) {
    changed = changed || common[index_of(id)];
    common[index_of(id)] = false;
  };
  while (std::exchange(changed, false)) {
    for (const BlockId block : graph.order()) {
      const auto loops_back = [&](BlockId from) { return graph.is_back_edge(from, block); };
      if (block != BlockId{} && std::ranges::none_of(graph.predecessors(block), loops_back))
        std::ranges::for_each(function[block].parameters, rule_out);
      for (const ValueId id : function[block].body) {
        const Instruction& each = function[id];
        const bool is_place =
            each.op == Op::Special && (each.special() == Special::Thread || each.special() == Special::Lane);
        const bool is_own = is_place || (each.effect() != Effect::None && each.op != Op::Load);
        if (is_own || std::ranges::any_of(each.operands, differs)) rule_out(id);
        for (std::size_t i = 0; each.op == Op::Jump && i < each.operands.size(); ++i) {
          if (differs(each.operands[i])) rule_out(function[function[block].targets.front()].parameters[i]);
        }
      }
    }
  }
  for (std::size_t i = 0; i < common.size(); ++i)
    common[i] = common[i] && (function.values[i].type == Repr::I32 || function.values[i].type == Repr::I64);
  return common;
}

/// Walks back from each value's uses to its definition, noting the cuts on the way.
void find_live(const Function& function, const FlowGraph& graph, Cuts& result) {
  std::vector<BlockId> homes(function.values.size());
  std::vector<std::vector<BlockId>> users(function.values.size());
  for (const BlockId block : graph.order()) {
    for (const ValueId parameter : function[block].parameters) homes[index_of(parameter)] = block;
    for (const ValueId id : function[block].body) {
      homes[index_of(id)] = block;
      for (const ValueId operand : function[id].operands) users[index_of(operand)].push_back(block);
    }
  }
  std::vector<Cut*> starting(function.blocks.size());
  for (Cut& cut : result.cuts) starting[index_of(cut.start)] = &cut;
  std::vector<std::size_t> visited(function.blocks.size(), SIZE_MAX);
  for (std::size_t value = 0; value < function.values.size(); ++value) {
    if (result.recomputed[value]) continue;
    for (std::vector<BlockId>& pending = users[value]; !pending.empty();) {
      const BlockId block = pending.back();
      pending.pop_back();
      if (block == homes[value] || visited[index_of(block)] == value) continue;
      visited[index_of(block)] = value;
      if (Cut* const cut = starting[index_of(block)]) cut->live.push_back(static_cast<ValueId>(value));
      std::ranges::copy(graph.predecessors(block), std::back_inserter(pending));
    }
  }
}

void assign_slots(const Function& function, Cuts& result) {
  // A slot's offset is multiplied by a whole number of warps, so steps of 8 leave every slot aligned to 256.
  const auto place = [&](ValueId id, std::int64_t size) {
    if (result.slots.try_emplace(id, rt::cpu::Slot{result.frame_bytes, size}).second)
      result.frame_bytes += (size + 7) / 8 * 8;
  };
  for (const Cut& cut : result.cuts) {
    for (const ValueId id : cut.live) place(id, byte_size(function[id].type));
  }
  for_each_instruction(function, [&](ValueId id, const Instruction& local) {
    if (local.op == Op::Local)
      place(id, (local.bytes() + local.alignment() - 1) / local.alignment() * local.alignment());
  });
}

}  // namespace

Cuts make_cuts(Function& function) {
  Cuts result{.cuts = split_at_waits(function)};
  if (result.cuts.empty()) return result;
  const FlowGraph graph(function);
  sort_cuts(function, graph, result.cuts);
  result.recomputed = find_recomputed(function, graph);
  result.common = find_common(function, graph);
  find_live(function, graph, result);
  assign_slots(function, result);
  return result;
}

}  // namespace kukri::passes
