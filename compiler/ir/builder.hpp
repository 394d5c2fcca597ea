// Appends instructions to a function, folding those whose operands are constants.
#pragma once

#include "compiler/ir/ir.hpp"

namespace kukri::ir {

class Builder {
 public:
  explicit Builder(Function& function) : function_(&function) {}

  Function& function() const { return *function_; }
  BlockId block() const { return block_; }
  void move_to(BlockId block) { block_ = block; }
  BlockId new_block() { return function_->add_block(); }
  ValueId parameter(BlockId block, Repr type);

  Repr type_of(ValueId value) const { return (*function_)[value].type; }
  /// The value, with its sign, if it is an integer constant.
  std::optional<std::int64_t> known(ValueId value) const;
  std::optional<bool> known_truth(ValueId value) const;

  ValueId constant(Repr type, std::uint64_t bits);
  ValueId i64(std::int64_t value) { return constant(Repr::I64, value); }
  ValueId i32(std::int64_t value) { return constant(Repr::I32, value); }
  ValueId boolean(bool value) { return constant(Repr::I1, value ? 1 : 0); }
  ValueId real(Repr type, double value) { return constant(type, float_bits(value, type)); }
  ValueId global(std::size_t index);

  ValueId emit(Op op, Repr type, ValueIds operands, std::int64_t imm = 0, std::int32_t aux = 0);
  /// The same operation as `model`, with its fields, on other operands.
  ValueId emit_like(const Instruction& model, ValueIds operands) {
    return emit(model.op, model.type, std::move(operands), model.imm, model.aux);
  }
  /// An operation whose result type follows from its operands.
  ValueId op(Op op, ValueIds operands, std::int64_t imm = 0);
  /// Integer arithmetic that is known not to overflow, such as on the indices and extents of an array.
  ValueId exact(Op op, ValueId a, ValueId b) { return this->op(op, {a, b}, kNoSignedWrap); }
  ValueId negation(ValueId condition) { return op(Op::Xor, {condition, boolean(true)}); }
  ValueId select(ValueId condition, ValueId yes, ValueId no) { return op(Op::Select, {condition, yes, no}); }
  ValueId resize(ValueId value, Repr type, bool is_signed);
  ValueId special(Special which, int axis = 0) { return emit(Op::Special, Repr::I32, {}, special_code(which, axis)); }

  ValueId local(std::int64_t bytes, int alignment) { return emit(Op::Local, Repr::Ptr, {}, bytes, alignment); }
  ValueId offset(ValueId pointer, ValueId steps, std::int64_t step_bytes = 1) {
    return op(Op::Offset, {pointer, steps}, step_bytes);
  }
  /// `item_size` may be kStrided.
  ValueId element(ValueId array, std::int64_t item_size, const std::vector<ElementAxis>& axes);
  ValueId load(Repr type, ValueId pointer, int alignment) { return emit(Op::Load, type, {pointer}, 0, alignment); }
  void store(ValueId pointer, ValueId value, int alignment) {
    emit(Op::Store, Repr::Void, {pointer, value}, 0, alignment);
  }

  /// One that takes no mask and gives nothing.
  void wait(Wait kind) { emit(Op::Wait, Repr::Void, {i32(-1), i32(0), i32(0)}, static_cast<int>(kind)); }

  void end(Op op, ValueIds operands, std::vector<BlockId> targets = {}, std::int64_t imm = 0);
  void jump(BlockId target, ValueIds arguments = {}) { end(Op::Jump, std::move(arguments), {target}); }
  /// Ends the block with a branch to two new ones: where the condition holds, and where it does not.
  std::pair<BlockId, BlockId> branch(ValueId condition);

  /// Where the instructions that follow come from.
  Span span;

 private:
  Function* function_;
  BlockId block_{};
};

/// A value that exists, or a new constant, that `instruction` always equals.
std::optional<ValueId> fold(Function& function, const Instruction& instruction);

}  // namespace kukri::ir
