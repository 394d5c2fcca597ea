#include "compiler/codegen/instructions.hpp"

namespace kukri::codegen {
namespace {

using ir::Atomic;
using ir::Op;
using llvm::AtomicRMWInst;
using llvm::Value;

constexpr llvm::AtomicOrdering kRelaxed = llvm::AtomicOrdering::Monotonic;

Value* compare_and_swap(Builder& b, Value* address, Value* expected, Value* wanted, llvm::SyncScope::ID scope) {
  return b.CreateExtractValue(b.CreateAtomicCmpXchg(address, expected, wanted, {}, kRelaxed, kRelaxed, scope), 0);
}

/// No hardware has these, so each tries until it finds the cell unchanged, or no reason to change it.
Value* atomic_extreme(Builder& b, Atomic kind, Value* address, Value* offered, llvm::SyncScope::ID scope) {
  llvm::Type* const bits = b.getIntNTy(offered->getType()->getPrimitiveSizeInBits());
  Value* const first = b.CreateLoad(bits, address, true);
  llvm::BasicBlock* const before = b.GetInsertBlock();
  llvm::BasicBlock* const compare = new_block(b);
  llvm::BasicBlock* const swap = new_block(b);
  llvm::BasicBlock* const done = new_block(b);
  b.CreateBr(compare);

  b.SetInsertPoint(compare);
  llvm::PHINode* const seen = b.CreatePHI(bits, 2);
  Value* const old = b.CreateBitCast(seen, offered->getType());
  Value* better =
      kind == Atomic::FMax || kind == Atomic::NanMax ? b.CreateFCmpOLT(old, offered) : b.CreateFCmpOGT(old, offered);
  if (kind >= Atomic::NanMax) better = b.CreateOr(better, b.CreateFCmpUNO(old, old));
  b.CreateCondBr(better, swap, done);

  b.SetInsertPoint(swap);
  Value* const found = compare_and_swap(b, address, seen, b.CreateBitCast(offered, bits), scope);
  b.CreateCondBr(b.CreateICmpEQ(found, seen), done, compare);
  seen->addIncoming(first, before);
  seen->addIncoming(found, swap);
  b.SetInsertPoint(done);
  return old;
}

Value* atomic(Builder& b, Atomic kind, Value* address, Value* value, llvm::SyncScope::ID scope) {
  if (kind >= Atomic::FMax) return atomic_extreme(b, kind, address, value, scope);
  static constexpr AtomicRMWInst::BinOp kOperations[] = {
      AtomicRMWInst::Add,  AtomicRMWInst::Sub,  AtomicRMWInst::And,      AtomicRMWInst::Or,
      AtomicRMWInst::Xor,  AtomicRMWInst::Xchg, AtomicRMWInst::Max,      AtomicRMWInst::Min,
      AtomicRMWInst::UMax, AtomicRMWInst::UMin, AtomicRMWInst::UIncWrap, AtomicRMWInst::UDecWrap};
  AtomicRMWInst::BinOp operation = kOperations[static_cast<int>(kind)];
  if (value->getType()->isFloatingPointTy() && kind != Atomic::Exchange) {
    operation = AtomicRMWInst::FAdd;
    if (kind == Atomic::Sub) value = b.CreateFNeg(value);
  }
  return b.CreateAtomicRMW(operation, address, value, {}, kRelaxed, scope);
}

}  // namespace

Value* lower_memory(Builder& b, const ir::Instruction& instruction, Operands operands, llvm::SyncScope::ID scope) {
  const llvm::Align alignment(std::max(instruction.alignment(), 1));
  switch (instruction.op) {
    case Op::Local: return stack_memory(b, instruction.bytes(), instruction.alignment());
    // Not `inbounds`: an empty view may start outside its array.
    case Op::Offset:
      return b.CreateGEP(llvm::ArrayType::get(b.getInt8Ty(), instruction.bytes()), operands[0], operands[1], "",
                         llvm::GEPNoWrapFlags::noUnsignedSignedWrap());
    case Op::Distance:
      return b.CreateSub(b.CreatePtrToInt(operands[0], b.getInt64Ty()), b.CreatePtrToInt(operands[1], b.getInt64Ty()));
    case Op::Load: {
      const bool is_flag = instruction.type == Repr::I1;
      Value* const value = b.CreateAlignedLoad(llvm_type(b.getContext(), is_flag ? Repr::I8 : instruction.type),
                                               operands[0], alignment, instruction.reads_afresh());
      return is_flag ? b.CreateIsNotNull(value) : value;
    }
    case Op::Store:
      return b.CreateAlignedStore(
          operands[1]->getType()->isIntegerTy(1) ? b.CreateZExt(operands[1], b.getInt8Ty()) : operands[1], operands[0],
          alignment);
    case Op::Copy: return b.CreateMemMove(operands[0], alignment, operands[1], alignment, instruction.bytes());
    case Op::Atomic: return atomic(b, instruction.atomic(), operands[0], operands[1], scope);
    default: return compare_and_swap(b, operands[0], operands[1], operands[2], scope);
  }
}

}  // namespace kukri::codegen
