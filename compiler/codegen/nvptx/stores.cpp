// When PTX stores the low bytes of a register that a float instruction wrote, ptxas 13 converts the float to an
// integer instead. LLVM emits such stores for a truncation and for a misaligned value. A `mov` in between avoids it.
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>

#include "compiler/codegen/nvptx/gpu.hpp"

namespace kukri::codegen {
namespace {

llvm::Value* moved(Builder& b, llvm::Value* value) {
  if (auto* const vector = llvm::dyn_cast<llvm::FixedVectorType>(value->getType())) {
    for (unsigned lane = 0; lane < vector->getNumElements(); ++lane)
      value = b.CreateInsertElement(value, moved(b, b.CreateExtractElement(value, lane)), lane);
    return value;
  }
  const unsigned bits = value->getType()->getPrimitiveSizeInBits();
  if (bits == 0 || bits > 64) return value;
  llvm::IntegerType* const held = b.getIntNTy(std::max<unsigned>(llvm::bit_ceil(bits), 16));
  const char* const registers = bits <= 16 ? "=h,h" : bits <= 32 ? "=r,r" : "=l,l";
  auto* const move = llvm::InlineAsm::get(llvm::FunctionType::get(held, {held}, false),
                                          "mov.b" + std::to_string(held->getBitWidth()) + " $0, $1;", registers, false);
  llvm::CallInst* const call = b.CreateCall(move, {b.CreateZExt(b.CreateBitCast(value, b.getIntNTy(bits)), held)});
  call->setDoesNotAccessMemory();
  call->setDoesNotThrow();
  call->addFnAttr(llvm::Attribute::WillReturn);
  return b.CreateBitCast(b.CreateTrunc(call, b.getIntNTy(bits)), value->getType());
}

}  // namespace

void guard_partial_stores(llvm::Module& module) {
  for (llvm::Function& function : module) {
    for (llvm::Instruction& instruction : llvm::instructions(function)) {
      auto* const store = llvm::dyn_cast<llvm::StoreInst>(&instruction);
      if (store == nullptr || !llvm::isa<llvm::Instruction>(store->getValueOperand())) continue;
      llvm::Value* const value = store->getValueOperand();
      const bool misaligned = store->getAlign().value() * 8 < value->getType()->getScalarSizeInBits();
      const bool is_part = value->getType()->isIntOrIntVectorTy() &&
                           llvm::isa<llvm::TruncInst, llvm::ExtractElementInst, llvm::BitCastInst>(value);
      Builder b(store);
      if (misaligned || is_part) store->setOperand(0, moved(b, value));
    }
  }
}

}  // namespace kukri::codegen
