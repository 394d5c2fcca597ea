#include <unordered_set>
#include <utility>

#include "compiler/ir/builder.hpp"
#include "compiler/ir/edit.hpp"
#include "compiler/passes/passes.hpp"

namespace kukri::passes {

using namespace ir;

namespace {

/// What only a debugger needs does not count, or it would change the result's bits.
std::vector<int> count_real_uses(const Function& function) {
  if (function.variables.empty()) return count_uses(function);
  Function plain = function;
  forget_variables(plain);
  drop_unused(plain);
  return count_uses(plain);
}

}  // namespace

void fuse_multiply_add(Function& function) {
  if (function.is_builtin || function.fusion == Fusion::Never) return;
  const std::vector<int> uses = count_real_uses(function);
  Builder b(function);
  for (std::size_t block = 0; block < function.blocks.size(); ++block) {
    b.move_to(static_cast<BlockId>(block));
    std::unordered_set<ValueId> products;
    for (const ValueId id : std::exchange(function.blocks[block].body, {})) {
      const Instruction sum = function[id];
      if (sum.op == Op::FMul && uses[index_of(id)] == 1 && bit_width(sum.type) >= 32) products.insert(id);
      const bool adds = sum.op == Op::FAdd || sum.op == Op::FSub;
      if (adds && (products.contains(sum.operands[0]) || products.contains(sum.operands[1]))) {
        const bool product_first = products.contains(sum.operands[0]);
        ValueIds operands = function[sum.operands[product_first ? 0 : 1]].operands;
        operands.push_back(sum.operands[product_first ? 1 : 0]);
        b.span = sum.span;
        ValueId& subtracted = operands[product_first ? 2 : 0];
        if (sum.op == Op::FSub) subtracted = b.op(Op::FNeg, {subtracted});
        function[id].op = Op::Fma;
        function[id].operands = std::move(operands);
      }
      function.blocks[block].body.push_back(id);
    }
  }
}

}  // namespace kukri::passes
