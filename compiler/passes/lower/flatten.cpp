// Turns each Element into the arithmetic that gives its address.
#include <utility>

#include "compiler/ir/builder.hpp"
#include "compiler/ir/edit.hpp"
#include "compiler/passes/passes.hpp"

namespace kukri::passes {

using namespace ir;

namespace {

ValueId address_of(Builder& b, const Instruction& element) {
  const bool is_strided = element.bytes() == kStrided;
  ValueId total = b.i64(0);
  for (int axis = 0; axis < element_rank(element); ++axis) {
    const ElementAxis each = element_axis(element, axis);
    if (is_strided) {
      total = b.exact(Op::Add, total, b.exact(Op::Mul, each.position, each.measure));
    } else {
      total = b.exact(Op::Add, b.exact(Op::Mul, total, each.measure), each.position);
    }
  }
  return b.offset(element.operands.front(), total, is_strided ? 1 : element.bytes());
}

}  // namespace

void flatten_elements(Function& function) {
  Builder b(function);
  Replacements replacements;
  for (std::size_t index = 0; index < function.blocks.size(); ++index) {
    const auto block = static_cast<BlockId>(index);
    b.move_to(block);
    for (const ValueId id : std::exchange(function[block].body, {})) {
      b.span = function[id].span;
      if (function[id].op == Op::Element) {
        replacements.add(id, address_of(b, Instruction(function[id])));
      } else {
        function[block].body.push_back(id);
      }
    }
  }
  replacements.apply_to(function);
}

}  // namespace kukri::passes
