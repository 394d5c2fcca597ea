// A loop may be waiting for another thread if it fences or sleeps, or branches on what one of its atomics saw.
#include <algorithm>
#include <unordered_set>

#include "compiler/ir/builder.hpp"
#include "compiler/ir/edit.hpp"
#include "compiler/ir/graph.hpp"
#include "compiler/passes/passes.hpp"

namespace kukri::passes {

using namespace ir;

namespace {

bool pauses(const Instruction& instruction) { return instruction.op == Op::Fence || instruction.op == Op::Sleep; }
bool observes(const Instruction& instruction) {
  return instruction.op == Op::Atomic || instruction.op == Op::CompareSwap || instruction.reads_afresh();
}

struct Callees {
  std::vector<bool> pausing, observing;
};

bool may_spin(const Function& function, const std::vector<BlockId>& loop, const Callees& callees) {
  std::unordered_set<ValueId> seen;
  const auto is_seen = [&](ValueId value) { return seen.contains(value); };
  for (std::size_t before = SIZE_MAX; before != seen.size();) {
    before = seen.size();
    for (const BlockId block : loop) {
      for (const ValueId id : function[block].body) {
        const Instruction& instruction = function[id];
        const bool calls = instruction.op == Op::Call;
        if (pauses(instruction) || (calls && callees.pausing[instruction.imm])) return true;
        if (instruction.op == Op::Jump) {
          const ValueIds& parameters = function[function[block].targets.front()].parameters;
          for (std::size_t i = 0; i < parameters.size(); ++i) {
            if (is_seen(instruction.operands[i])) seen.insert(parameters[i]);
          }
        } else if (observes(instruction) || (calls && callees.observing[instruction.imm]) ||
                   std::ranges::any_of(instruction.operands, is_seen)) {
          if (instruction.op == Op::Branch || instruction.op == Op::Switch) return true;
          seen.insert(id);
        }
      }
    }
  }
  return false;
}

void yield_on_edge(Function& function, BlockId from, BlockId header) {
  Builder b(function);
  b.span = function[function[from].body.back()].span;
  const bool jumps = function[function[from].body.back()].op == Op::Jump;
  const BlockId onward = jumps ? split_block(function, from, function[from].body.size() - 1) : header;
  b.move_to(jumps ? from : b.new_block());
  std::ranges::replace(function[from].targets, header, b.block());
  b.emit(Op::Wait, Repr::Void, {b.i32(-1), b.i32(0), b.i32(0)}, static_cast<int>(Wait::Yield));
  b.jump(onward);
}

}  // namespace

void mark_spin_loops(Program& program) {
  const Callees callees{functions_reaching(program, pauses), functions_reaching(program, observes)};
  for (const std::size_t index : callees_first(program)) {
    if (!callees.pausing[index] && !callees.observing[index]) continue;
    Function& function = program.functions[index];
    const FlowGraph graph(function);
    std::vector<std::pair<BlockId, BlockId>> edges;
    for (const BlockId header : graph.order()) {
      if (!may_spin(function, graph.loop_at(header), callees)) continue;
      for (const BlockId from : graph.predecessors(header)) {
        if (graph.is_back_edge(from, header)) edges.emplace_back(from, header);
      }
    }
    for (const auto& [from, header] : edges) yield_on_edge(function, from, header);
  }
}

}  // namespace kukri::passes
