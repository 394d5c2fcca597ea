// The GPU's half of runtime/failure.hpp.
#include <llvm/IR/IntrinsicsNVPTX.h>

#include <cstddef>

#include "compiler/codegen/nvptx/gpu.hpp"

namespace kukri::codegen {
namespace {

using llvm::Value;
using rt::FailureChannel;
using rt::FailureRecord;

Value* at(Builder& b, Value* base, std::size_t offset) { return b.CreateConstGEP1_64(b.getInt8Ty(), base, offset); }

Value* read_channel(Builder& b, llvm::Type* type, std::size_t offset) {
  llvm::Module& module = *b.GetInsertBlock()->getModule();
  llvm::GlobalVariable* channel = module.getGlobalVariable(rt::kFailureChannelSymbol);
  if (channel == nullptr) {
    auto* const words = llvm::ArrayType::get(b.getInt64Ty(), sizeof(FailureChannel) / 8);
    // Weak, so that modules can be linked together.
    channel = new llvm::GlobalVariable(module, words, false, llvm::GlobalValue::WeakAnyLinkage,
                                       llvm::Constant::getNullValue(words), rt::kFailureChannelSymbol, nullptr,
                                       llvm::GlobalValue::NotThreadLocal, kGlobalSpace, true);
    channel->setAlignment(llvm::Align(8));
  }
  return b.CreateLoad(type, at(b, channel, offset));
}

Value* claim_address(Builder& b) {
  return read_channel(b, b.getPtrTy(kGlobalSpace), offsetof(FailureChannel, claimed));
}

/// `values` starts with the site and the thread's x.
void write_record(Builder& b, Operands values) {
  Value* const record = read_channel(b, b.getPtrTy(kGlobalSpace), offsetof(FailureChannel, record));
  const auto write = [&](std::size_t offset, Value* value) { b.CreateStore(value, at(b, record, offset), true); };
  write(offsetof(FailureRecord, site), values.front());
  write(offsetof(FailureRecord, module), read_channel(b, b.getInt64Ty(), offsetof(FailureChannel, module)));
  for (int axis = 0; axis < 3; ++axis) {
    write(offsetof(FailureRecord, block) + sizeof(std::uint32_t) * axis,
          read_special(b, special_code(ir::Special::Block, axis)));
    write(offsetof(FailureRecord, thread) + sizeof(std::uint32_t) * axis,
          axis == 0 ? values[1] : read_special(b, special_code(ir::Special::Thread, axis)));
  }
  for (std::size_t i = 0; i < rt::kFailureValues; ++i)
    write(offsetof(FailureRecord, values) + sizeof(std::int64_t) * i, values[i + 2]);
  b.CreateIntrinsic(llvm::Intrinsic::nvvm_membar_sys, Operands());
  write(offsetof(FailureRecord, complete), b.getInt32(1));
}

}  // namespace

void record_gpu_failure(Builder& b, Value* site, Value* thread_x, Operands values) {
  std::vector<Value*> arguments = {site, thread_x};
  arguments.insert(arguments.end(), values.begin(), values.end());
  llvm::CallInst* const call = call_external(b, "kukri_record_failure", b.getVoidTy(), arguments);
  llvm::Function& function = *call->getCalledFunction();
  if (!function.isDeclaration()) return;

  function.setLinkage(llvm::GlobalValue::InternalLinkage);
  function.setDoesNotThrow();
  function.addFnAttr(llvm::Attribute::Cold);
  Builder inside(llvm::BasicBlock::Create(b.getContext(), "", &function));
  for (llvm::Argument& argument : function.args()) arguments[argument.getArgNo()] = &argument;
  Value* const claim = claim_address(inside);
  emit_if(inside, inside.CreateIsNotNull(claim), [&] {
    Value* const before = inside.CreateAtomicRMW(llvm::AtomicRMWInst::Xchg, claim, inside.getInt32(1), {},
                                                 llvm::AtomicOrdering::Monotonic);
    emit_if(inside, inside.CreateIsNull(before), [&] { write_record(inside, arguments); });
  });
  inside.CreateRetVoid();
}

Value* failure_is_claimed(Builder& b) {
  Value* const flag = stack_memory(b, 4, 4);
  b.CreateStore(b.getInt32(0), flag);
  Value* const claim = claim_address(b);
  emit_if(b, b.CreateIsNotNull(claim), [&] { b.CreateStore(b.CreateLoad(b.getInt32Ty(), claim, true), flag); });
  return b.CreateIsNotNull(b.CreateLoad(b.getInt32Ty(), flag));
}

}  // namespace kukri::codegen
