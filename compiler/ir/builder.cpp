#include "compiler/ir/builder.hpp"

namespace kukri::ir {

ValueId Builder::parameter(BlockId block, Repr type) {
  const ValueId value = function_->add({.op = Op::Parameter, .type = type, .span = span});
  (*function_)[block].parameters.push_back(value);
  return value;
}

std::optional<std::int64_t> Builder::known(ValueId value) const {
  const std::optional<std::uint64_t> bits = function_->constant(value);
  if (!bits || !is_integer(type_of(value))) return std::nullopt;
  return sign_extend(*bits, type_of(value));
}

std::optional<bool> Builder::known_truth(ValueId value) const {
  const std::optional<std::int64_t> integer = known(value);
  return integer ? std::optional(*integer != 0) : std::nullopt;
}

ValueId Builder::constant(Repr type, std::uint64_t bits) {
  return function_->add({.op = Op::Constant, .type = type, .imm = static_cast<std::int64_t>(zero_extend(bits, type))});
}

ValueId Builder::global(std::size_t index) {
  return function_->add({.op = Op::Global, .type = Repr::Ptr, .imm = static_cast<std::int64_t>(index)});
}

ValueId Builder::emit(Op op, Repr type, ValueIds operands, std::int64_t imm, std::int32_t aux) {
  Instruction instruction{op, type, aux, imm, std::move(operands), span};
  if (const std::optional<ValueId> folded = fold(*function_, instruction)) return *folded;
  const ValueId value = function_->add(std::move(instruction));
  (*function_)[block_].body.push_back(value);
  return value;
}

ValueId Builder::op(Op op, ValueIds operands, std::int64_t imm) {
  switch (info_of(op).result) {
    case 'b': return emit(op, Repr::I1, std::move(operands), imm);
    case 'l': return emit(op, Repr::I64, std::move(operands), imm);
    case 'p': return emit(op, Repr::Ptr, std::move(operands), imm);
    case '-': return emit(op, Repr::Void, std::move(operands), imm);
    default: break;
  }
  const Repr type = type_of(operands.back());
  return emit(op, type, std::move(operands), imm);
}

ValueId Builder::resize(ValueId value, Repr type, bool is_signed) {
  if (type_of(value) == type) return value;
  if (type < type_of(value)) return emit(Op::Truncate, type, {value});
  return emit(is_signed ? Op::SignExtend : Op::ZeroExtend, type, {value});
}

ValueId Builder::element(ValueId array, std::int64_t item_size, const std::vector<ElementAxis>& axes) {
  if (axes.empty()) return array;
  ValueIds operands = {array};
  std::uint32_t views = 0;
  for (std::size_t i = 0; i < axes.size(); ++i) {
    operands.insert(operands.end(), {axes[i].position, axes[i].measure});
    if (!axes[i].is_picked) views |= 1U << i;
  }
  return emit(Op::Element, Repr::Ptr, std::move(operands), item_size, static_cast<std::int32_t>(views));
}

void Builder::end(Op op, ValueIds operands, std::vector<BlockId> targets, std::int64_t imm) {
  emit(op, Repr::Void, std::move(operands), imm);
  (*function_)[block_].targets = std::move(targets);
}

std::pair<BlockId, BlockId> Builder::branch(ValueId condition) {
  const BlockId yes = new_block();
  const BlockId no = new_block();
  end(Op::Branch, {condition}, {yes, no});
  return {yes, no};
}

}  // namespace kukri::ir
