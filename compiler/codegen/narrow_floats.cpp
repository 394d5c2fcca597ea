// Where a target has no instruction for a 16-bit float, LLVM goes through a wider float and rounds twice.
#include "compiler/codegen/instructions.hpp"

namespace kukri::codegen {

using llvm::Value;

Value* narrow_fma(Builder& b, Operands operands) {
  const auto wide = [&](Value* value) { return b.CreateFPExt(value, b.getDoubleTy()); };
  Value* const product = b.CreateFMul(wide(operands[0]), wide(operands[1]));  // Exact.
  Value* const addend = wide(operands[2]);
  Value* const sum = b.CreateFAdd(product, addend);
  Value* const taken = b.CreateFSub(sum, product);
  Value* const lost = b.CreateFAdd(b.CreateFSub(product, b.CreateFSub(sum, taken)), b.CreateFSub(addend, taken));
  // An inexact sum is rounded to odd, so that narrowing cannot mistake it for a tie.
  Value* const bits = b.CreateBitCast(sum, b.getInt64Ty());
  Value* const overshot = b.CreateIsNeg(b.CreateXor(bits, b.CreateBitCast(lost, b.getInt64Ty())));
  Value* const odd = b.CreateOr(b.CreateSub(bits, b.CreateZExt(overshot, b.getInt64Ty())), 1);
  Value* const inexact = b.CreateFCmpONE(lost, llvm::ConstantFP::getZero(b.getDoubleTy()));
  return b.CreateFPTrunc(b.CreateBitCast(b.CreateSelect(inexact, odd, bits), b.getDoubleTy()), operands[0]->getType());
}

Value* integer_to_float(Builder& b, Value* x, llvm::Type* to, bool is_signed) {
  const auto cast = is_signed ? llvm::Instruction::SIToFP : llvm::Instruction::UIToFP;
  // float32 holds every integer that float16 does, but not every one that bfloat16 does.
  if (!to->isBFloatTy() || x->getType()->getIntegerBitWidth() <= 16) return b.CreateCast(cast, x, to);
  return b.CreateFPTrunc(b.CreateArithmeticFence(b.CreateCast(cast, x, b.getDoubleTy()), b.getDoubleTy()), to);
}

}  // namespace kukri::codegen
