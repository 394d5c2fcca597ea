#include "compiler/analysis/dependence.hpp"

#include <algorithm>
#include <ranges>
#include <set>
#include <utility>

namespace kukri::analysis {

using namespace ir;

namespace {

/// The conditions that decide which jump gives a block its parameters.
ValueIds deciding_conditions(const Function& function, const FlowGraph& graph, BlockId block) {
  const std::vector<BlockId>& from = graph.predecessors(block);
  const auto goes_back = [&](BlockId each) { return graph.is_back_edge(each, block); };
  if (from.size() == 2 && std::ranges::count_if(from, goes_back) == 1) return {};
  ValueIds conditions;
  std::set<BlockId> seen;
  for (std::vector<BlockId> pending = from; !pending.empty();) {
    const BlockId next = pending.back();
    pending.pop_back();
    if (!seen.insert(next).second) continue;
    if (function[next].targets.size() > 1) conditions.push_back(function[function[next].body.back()].operands.front());
    if (next != graph.immediate_dominator(block))
      std::ranges::copy(graph.predecessors(next), std::back_inserter(pending));
  }
  return conditions;
}

/// The blocks from which a Return can be reached, each after one that it leads to.
std::vector<BlockId> backward_order(const Function& function, const FlowGraph& graph) {
  std::vector<BlockId> finished;
  std::vector<bool> seen(function.blocks.size());
  std::vector<std::pair<BlockId, std::size_t>> path;
  for (const BlockId end : graph.order()) {
    if (function[function[end].body.back()].op == Op::Return) path.emplace_back(end, 0);
    while (!path.empty()) {
      const auto [block, taken] = path.back();
      seen[index_of(block)] = true;
      if (taken == graph.predecessors(block).size()) {
        finished.push_back(block);
        path.pop_back();
        continue;
      }
      ++path.back().second;
      if (const BlockId from = graph.predecessors(block)[taken]; !seen[index_of(from)]) path.emplace_back(from, 0);
    }
  }
  std::ranges::reverse(finished);
  return finished;
}

}  // namespace

std::vector<unsigned> find_influences(const Function& function, const FlowGraph& graph, const ValueIds& asked,
                                      const std::function<bool(const Instruction&)>& is_steady) {
  std::vector<unsigned> influences(function.values.size());
  for (std::size_t i = 0; i < asked.size(); ++i) influences[index_of(asked[i])] = 1U << i;
  std::vector<ValueIds> deciders(function.blocks.size());
  for (const BlockId block : std::span(graph.order()).subspan(1)) {
    if (!function[block].parameters.empty()) deciders[index_of(block)] = deciding_conditions(function, graph, block);
  }
  const auto of_all = [&](const ValueIds& values) {
    unsigned all = 0;
    for (const ValueId value : values) all |= influences[index_of(value)];
    return all;
  };
  bool grew = true;
  const auto add = [&](ValueId value, unsigned more) {
    grew = grew || (more & ~influences[index_of(value)]) != 0;
    influences[index_of(value)] |= more;
  };
  while (std::exchange(grew, false)) {
    for (const BlockId block : graph.order()) {
      for (const ValueId id : function[block].body) {
        const Instruction& each = function[id];
        add(id, of_all(each.operands));
        if (each.op == Op::Load && is_steady(each)) {
          add(id, kSteadyMemory);
        } else if (!is_pure(function, each) && each.type != Repr::Void) {
          add(id, kChangingMemory | kAnyAsked);
        }
        if (each.op != Op::Jump) continue;
        const BlockId target = function[block].targets.front();
        const unsigned common = of_all(deciders[index_of(target)]) | (graph.is_back_edge(block, target) ? kPasses : 0U);
        for (std::size_t i = 0; i < each.operands.size(); ++i)
          add(function[target].parameters[i], influences[index_of(each.operands[i])] | common);
      }
    }
  }
  return influences;
}

std::vector<std::optional<BlockId>> find_joins(const Function& function, const FlowGraph& graph) {
  // Place 0 stands for the end of the function.
  constexpr std::size_t kUnknown = SIZE_MAX;
  const std::vector<BlockId> order = backward_order(function, graph);
  std::vector<std::size_t> places(function.blocks.size(), kUnknown);
  for (std::size_t i = 0; i < order.size(); ++i) places[index_of(order[i])] = i + 1;
  std::vector<std::size_t> next(order.size() + 1, kUnknown);
  for (bool changed = true; std::exchange(changed, false);) {
    for (const BlockId block : order) {
      std::size_t common = function[block].targets.empty() ? 0 : kUnknown;
      for (const BlockId target : function[block].targets) {
        std::size_t other = places[index_of(target)];
        if (other == kUnknown || next[other] == kUnknown) continue;
        if (common == kUnknown) common = other;
        while (common != other) common > other ? common = next[common] : other = next[other];
      }
      changed = std::exchange(next[places[index_of(block)]], common) != common || changed;
    }
  }
  std::vector<std::optional<BlockId>> joins(function.blocks.size());
  for (std::size_t place = 1; place <= order.size(); ++place) {
    if (next[place] != 0) joins[index_of(order[place - 1])] = order[next[place] - 1];
  }
  return joins;
}

}  // namespace kukri::analysis
