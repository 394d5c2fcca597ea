// This is broader than spin_loops.cpp: one thread may watch a flag, and pass what it saw to its block through memory.
#include "compiler/passes/loops/waiting.hpp"

#include <algorithm>

#include "compiler/ir/edit.hpp"
#include "compiler/ir/graph.hpp"

namespace kukri::passes {

using namespace ir;

namespace {

/// Whether the thread can learn here of what was written since it started.
bool listens(const Instruction& instruction, bool is_used) {
  switch (instruction.op) {
    case Op::Atomic:
    case Op::CompareSwap: return is_used;
    case Op::Fence:
    case Op::Sleep:
    case Op::Assembly: return true;
    default: return instruction.reads_afresh();
  }
}

/// Linked code and inline PTX may have loops of their own.
bool hides_a_loop(const Program& program, const Instruction& instruction) {
  return instruction.op == Op::Foreign ||
         (instruction.op == Op::Assembly && (program.strings[instruction.text()].find("bra") != std::string::npos ||
                                             program.strings[instruction.text()].find("brx") != std::string::npos));
}

}  // namespace

bool may_wait(const Program& program) {
  std::vector<bool> listening(program.functions.size());
  bool recurses = false;
  for (const std::size_t index : callees_first(program)) {
    const Function& function = program.functions[index];
    const std::vector<int> uses = count_uses(function);
    const auto has_listener = [&](BlockId block) {
      return std::ranges::any_of(function[block].body, [&](ValueId id) {
        return function[id].op == Op::Call ? listening[function[id].callee()]
                                           : listens(function[id], uses[index_of(id)] > 0);
      });
    };
    bool is_opaque = false;
    for_each_instruction(function, [&](ValueId, const Instruction& each) { is_opaque |= hides_a_loop(program, each); });
    if (is_opaque) return true;
    recurses = recurses || calls_itself(program, index);
    const FlowGraph graph(function);
    listening[index] = std::ranges::any_of(graph.order(), has_listener);
    if (!listening[index]) continue;
    for (const BlockId header : graph.order()) {
      if (std::ranges::any_of(graph.loop_at(header), has_listener)) return true;
    }
  }
  return recurses && std::ranges::count(listening, true) > 0;
}

}  // namespace kukri::passes
