#include "compiler/passes/derivatives/callees.hpp"

#include "compiler/ir/graph.hpp"
#include "compiler/passes/derivatives/prepare.hpp"

namespace kukri::passes::derivatives {

using namespace ir;

namespace {

bool has_effect(const Function& function, const Instruction& each) {
  const auto is_outside = [&](ValueId id) {
    return function[id].type == Repr::Ptr && function[function.base_of(id)].op != Op::Local;
  };
  if (each.is(kAccess)) return each.op != Op::Load && is_outside(each.operands[0]);
  return each.op == Op::Wait || each.is(kBlockWide) ||
         (each.is(kOpaque) && std::ranges::any_of(each.operands, is_outside));
}

}  // namespace

Reach reach_of(const Program& program, std::size_t function) {
  Reach reach;
  std::set<std::size_t> seen = {function};
  for (std::vector<std::size_t> pending = {function}; !pending.empty();) {
    // Inlined, it shows whose local arrays its callees write.
    Function flat = program.functions[pending.back()];
    pending.pop_back();
    flatten_calls(program, flat);
    for_each_instruction(flat, [&](ValueId, const Instruction& each) {
      for (const ValueId operand : each.operands) {
        if (flat[operand].op == Op::Global) reach.globals.insert(flat[operand].global());
      }
      if (!reach.effect && has_effect(flat, each)) reach.effect = each.span;
      reach.is_opaque = reach.is_opaque || each.is(kOpaque);
      if (each.op == Op::Call && seen.insert(each.callee()).second) pending.push_back(each.callee());
    });
  }
  return reach;
}

}  // namespace kukri::passes::derivatives
