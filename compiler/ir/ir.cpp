#include "compiler/ir/ir.hpp"

#include <algorithm>

namespace kukri::ir {

ElementAxis element_axis(const Instruction& element, int axis) {
  const bool is_view = ((static_cast<std::uint32_t>(element.aux) >> axis) & 1U) != 0;
  return {element.operands[1 + 2 * axis], element.operands[2 + 2 * axis], !is_view};
}

ValueId Function::add(Instruction instruction) {
  values.push_back(std::move(instruction));
  return static_cast<ValueId>(values.size() - 1);
}

BlockId Function::add_block() {
  blocks.emplace_back();
  return static_cast<BlockId>(blocks.size() - 1);
}

std::optional<std::uint64_t> Function::constant(ValueId id) const {
  if ((*this)[id].op != Op::Constant) return std::nullopt;
  return (*this)[id].bits();
}

ValueId Function::base_of(ValueId address) const {
  while ((*this)[address].is(kAddress)) address = (*this)[address].operands.front();
  return address;
}

bool Function::same_value(ValueId a, ValueId b) const {
  const Instruction& first = (*this)[a];
  return a == b || (first.is(kLiteral) && first.op == (*this)[b].op && first.imm == (*this)[b].imm);
}

std::int64_t Program::intern(std::string_view text) {
  const std::int64_t index = std::ranges::find(strings, text) - strings.begin();
  if (index == std::ssize(strings)) strings.emplace_back(text);
  return index;
}

bool has_side_effects(const Function& function, const Instruction& instruction) {
  if (instruction.op != Op::Library) {
    const Effect effect = instruction.effect();
    return effect == Effect::Write || effect == Effect::Raise || effect == Effect::End;
  }
  return std::ranges::any_of(instruction.operands,
                             [&](ValueId operand) { return function[operand].type == Repr::Ptr; });
}

bool is_pure(const Function& function, const Instruction& instruction) {
  return instruction.effect() == Effect::None && !has_side_effects(function, instruction);
}

}  // namespace kukri::ir
