// What reaches the GPU as PTX text: the user's inline PTX, and loads and stores with cache operators.
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/IntrinsicsNVPTX.h>

#include "compiler/codegen/instructions.hpp"
#include "compiler/codegen/nvptx/gpu.hpp"

namespace kukri::codegen {
namespace {

using llvm::Value;

llvm::Type* register_type(Builder& b, char letter) {
  if (letter == 'f' || letter == 'd') return letter == 'f' ? b.getFloatTy() : b.getDoubleTy();
  return b.getIntNTy(letter == 'b' ? 1 : letter == 'h' ? 16 : letter == 'r' ? 32 : 64);
}

Value* access_global(Builder& b, const ir::Instruction& access, llvm::Type* type, Operands operands) {
  const unsigned width = type->getPrimitiveSizeInBits();
  const char letter = width == 64 ? 'l' : width == 32 ? 'r' : 'h';
  const std::string form =
      fmt::format("global.{}.b{}", ir::kCacheOperators[static_cast<int>(access.cache_hint())], width);
  Value* const address = b.CreateAddrSpaceCast(operands.front(), b.getPtrTy(kGlobalSpace));
  if (access.op == ir::Op::Store) {
    Value* const bits = b.CreateZExt(b.CreateBitCast(operands.back(), b.getIntNTy(width)), register_type(b, letter));
    return call_assembly(b, "st." + form + " [$0], $1;", fmt::format("l,{},~{{memory}}", letter), {address, bits});
  }
  llvm::CallInst* const load =
      call_assembly(b, "ld." + form + " $0, [$1];",
                    fmt::format("={},l{}", letter, access.reads_afresh() ? ",~{memory}" : ""), address);
  if (!access.reads_afresh()) load->setMemoryEffects(llvm::MemoryEffects::argMemOnly(llvm::ModRefInfo::Ref));
  return b.CreateBitCast(b.CreateTrunc(load, b.getIntNTy(width)), type);
}

}  // namespace

llvm::CallInst* call_assembly(Builder& b, const std::string& text, const std::string& constraints, Operands inputs) {
  std::vector<llvm::Type*> results;
  for (std::size_t i = 0; i + 1 < constraints.size(); ++i) {
    if (constraints[i] == '=') results.push_back(register_type(b, constraints[i + 1]));
  }
  std::vector<llvm::Type*> parameters;
  for (const Value* const input : inputs) parameters.push_back(input->getType());
  llvm::Type* const result = results.empty()       ? b.getVoidTy()
                             : results.size() == 1 ? results.front()
                                                   : llvm::StructType::get(b.getContext(), results);
  const bool has_effects = constraints.ends_with("~{memory}");
  llvm::CallInst* const call = b.CreateCall(
      llvm::InlineAsm::get(llvm::FunctionType::get(result, parameters, false), text, constraints, has_effects), inputs);
  call->setDoesNotThrow();
  if (!has_effects) {
    call->setDoesNotAccessMemory();
    call->addFnAttr(llvm::Attribute::WillReturn);
  }
  return call;
}

Value* lower_inline_ptx(Builder& b, const ir::Program& program, const ir::Instruction& assembly, Operands operands) {
  llvm::CallInst* const call =
      call_assembly(b, program.strings[assembly.text()], program.strings[assembly.constraints()], operands);
  call->setConvergent();  // It may hold a barrier or a shuffle.
  if (call->getType()->isVoidTy() || call->getType()->isStructTy()) return call;
  return b.CreateInsertValue(llvm::PoisonValue::get(llvm::StructType::get(call->getType())), call, 0);
}

Value* lower_cache_hint(Builder& b, const ir::Instruction& access, Operands operands) {
  // ptxas takes ld.cv and ld.cg out of a loop, but not the volatile load that this becomes.
  if (access.cache_hint() == ir::CacheHint::Poll) return nullptr;
  const bool stores = access.op == ir::Op::Store;
  llvm::Type* const type = stores ? operands.back()->getType() : llvm_type(b.getContext(), access.type);
  // Only global memory has caches. LLVM drops the test wherever it can tell the address space.
  llvm::BasicBlock* const hinted = new_block(b);
  llvm::BasicBlock* const plain = new_block(b);
  llvm::BasicBlock* const after = new_block(b);
  b.CreateCondBr(b.CreateIntrinsic(llvm::Intrinsic::nvvm_isspacep_global, operands.take_front()), hinted, plain);
  b.SetInsertPoint(hinted);
  Value* const from_global = access_global(b, access, type, operands);
  b.CreateBr(after);
  b.SetInsertPoint(plain);
  Value* const from_elsewhere = lower_memory(b, access, operands, llvm::SyncScope::System);
  b.CreateBr(after);
  b.SetInsertPoint(after);
  if (stores) return from_global;
  llvm::PHINode* const value = b.CreatePHI(type, 2);
  value->addIncoming(from_global, hinted);
  value->addIncoming(from_elsewhere, plain);
  return value;
}

}  // namespace kukri::codegen
