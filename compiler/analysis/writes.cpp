#include "compiler/analysis/writes.hpp"

#include <algorithm>

#include "compiler/ir/graph.hpp"

namespace kukri::analysis {

using namespace ir;

namespace {

/// Follows each written pointer back to the parameters that it may come from.
std::vector<bool> written_in(const Function& function, const WrittenParameters& callees) {
  std::vector<ValueIds> given(function.values.size());
  ValueIds pending;
  for (const Block& block : function.blocks) {
    for (const ValueId id : block.body) {
      const Instruction& instruction = function[id];
      for (std::size_t i = 0; i < instruction.operands.size(); ++i) {
        const ValueId operand = instruction.operands[i];
        if (function[operand].type != Repr::Ptr) continue;
        if (instruction.op == Op::Jump)
          given[index_of(function[block.targets.front()].parameters[i])].push_back(operand);
        if (writes_through(instruction, i, callees)) pending.push_back(operand);
      }
    }
  }
  std::vector<bool> written(function.values.size());
  while (!pending.empty()) {
    const ValueId id = pending.back();
    pending.pop_back();
    if (written[index_of(id)] || (function[id].type != Repr::Ptr && function[id].op != Op::Call)) continue;
    written[index_of(id)] = true;
    std::ranges::copy(function[id].op == Op::Parameter ? given[index_of(id)] : function[id].operands,
                      std::back_inserter(pending));
  }
  std::vector<bool> parameters;
  for (const ValueId parameter : function.parameters()) parameters.push_back(written[index_of(parameter)]);
  return parameters;
}

}  // namespace

bool writes_through(const Instruction& instruction, std::size_t operand, const WrittenParameters& callees) {
  switch (instruction.op) {
    case Op::Call: return operand < callees[instruction.callee()].size() && callees[instruction.callee()][operand];
    case Op::Copy: return operand == 0;
    case Op::Bitcast: return true;
    case Op::Jump:
    case Op::Return:
    case Op::Assigned:
    case Op::Print: return false;
    default: return instruction.op == Op::Library || instruction.effect() == Effect::Write;
  }
}

WrittenParameters written_parameters(const Program& program) {
  WrittenParameters written(program.functions.size());
  for (const std::size_t function : callees_first(program)) {
    // A function that calls itself may pass its parameters on in another order.
    for (std::vector<bool> found; (found = written_in(program.functions[function], written)) != written[function];)
      written[function] = found;
  }
  return written;
}

}  // namespace kukri::analysis
