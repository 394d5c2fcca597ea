#include "compiler/analysis/counting.hpp"

#include <algorithm>

namespace kukri::analysis {

using namespace ir;

namespace {

/// How far a stop such as `n - 1` is followed back through the loop, as a `while` computes it there.
constexpr int kDeepest = 6;

class Finder {
 public:
  Finder(const Function& function, const FlowGraph& graph)
      : function_(function), graph_(graph), homes_(home_blocks(function)) {}

  std::optional<CountedLoop> counted(const Loop& loop) const {
    const Block& header = function_[loop.header];
    const Instruction& end = function_[header.body.back()];
    if (end.op != Op::Branch || !loop.holds(header.targets[0]) || loop.holds(header.targets[1])) return std::nullopt;
    const Instruction& test = function_[end.operands.front()];
    if (test.op != Op::SLt && test.op != Op::SLe) return std::nullopt;
    for (const std::size_t side : {0, 1}) {
      const std::size_t position =
          std::ranges::find(header.parameters, test.operands[side]) - header.parameters.begin();
      const std::optional<Carried> counter = carried_at(function_, graph_, loop.header, position);
      const std::optional<ValueId> step = counter ? step_of(function_, *counter) : std::nullopt;
      const ValueId stop = test.operands[1 - side];
      if (!counter || !step || !is_unchanged(loop, *step, 0) || !is_unchanged(loop, stop, 0)) continue;
      return CountedLoop{.loop = &loop,
                         .counter = *counter,
                         .stop = stop,
                         .step = *step,
                         .descends = side == 1,
                         .includes_stop = test.op == Op::SLe,
                         .body = header.targets[0],
                         .exit = header.targets[1],
                         .has_other_exits = has_other_exits(loop)};
    }
    return std::nullopt;
  }

 private:
  bool is_unchanged(const Loop& loop, ValueId value, int depth) const {
    const Instruction& each = function_[value];
    if (each.is(kLiteral) || !loop.holds(homes_[index_of(value)])) return true;
    return depth < kDeepest && (each.is(kComputation) || each.op == Op::Special) &&
           std::ranges::all_of(each.operands, [&](ValueId operand) { return is_unchanged(loop, operand, depth + 1); });
  }

  bool has_other_exits(const Loop& loop) const {
    const auto leaves = [&](BlockId target) { return !loop.holds(target); };
    return std::ranges::any_of(loop.blocks, [&](BlockId block) {
      return block != loop.header && std::ranges::any_of(function_[block].targets, leaves);
    });
  }

  const Function& function_;
  const FlowGraph& graph_;
  std::vector<BlockId> homes_;
};

}  // namespace

std::optional<Carried> carried_at(const Function& function, const FlowGraph& graph, BlockId header,
                                  std::size_t position) {
  const std::vector<BlockId>& from = graph.predecessors(header);
  if (from.size() != 2 || position >= function[header].parameters.size()) return std::nullopt;
  const bool first_is_latch = graph.is_back_edge(from[0], header);
  const BlockId entry = from[first_is_latch ? 1 : 0];
  const BlockId latch = from[first_is_latch ? 0 : 1];
  if (!graph.is_back_edge(latch, header)) return std::nullopt;
  const auto given_by = [&](BlockId block) { return function[function[block].body.back()].operands[position]; };
  return Carried{function[header].parameters[position], given_by(entry), given_by(latch), entry, latch};
}

std::optional<ValueId> step_of(const Function& function, const Carried& carried) {
  const Instruction& next = function[carried.next];
  if (next.op != Op::Add && next.op != Op::SAddSat) return std::nullopt;
  if (next.operands[0] == carried.parameter) return next.operands[1];
  return next.operands[1] == carried.parameter ? std::optional(next.operands[0]) : std::nullopt;
}

std::vector<CountedLoop> counted_loops(const Function& function, const FlowGraph& graph, const Loops& loops) {
  const Finder finder(function, graph);
  std::vector<CountedLoop> all;
  for (const Loop& loop : loops.all()) {
    if (const std::optional<CountedLoop> counted = finder.counted(loop)) all.push_back(*counted);
  }
  return all;
}

}  // namespace kukri::analysis
