// The GPU's half of runtime/launch/failure.hpp.
#include <llvm/IR/IntrinsicsNVPTX.h>

#include <cstddef>

#include "compiler/codegen/nvptx/gpu.hpp"

namespace kukri::codegen {
namespace {

using llvm::Value;
using rt::FailureChannel;
using rt::FailureFlags;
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

/// Null when another program has loaded the PTX.
Value* flags_address(Builder& b) { return read_channel(b, b.getPtrTy(kGlobalSpace), offsetof(FailureChannel, flags)); }

Value* origin_number(Builder& b) { return b.CreateAnd(read_ticket(b), (1U << rt::kTicketShift) - 1); }

Value* element(Builder& b, Value* array, std::size_t size, Value* index) {
  return b.CreateGEP(llvm::ArrayType::get(b.getInt8Ty(), size), array, b.CreateZExt(index, b.getInt64Ty()));
}

Value* claim_address(Builder& b, Value* flags) {
  return element(b, at(b, flags, offsetof(FailureFlags, claims)), sizeof(std::uint32_t), origin_number(b));
}

Value* alarm_address(Builder& b, Value* flags) {
  return element(b, at(b, flags, offsetof(FailureFlags, alarms)), sizeof(std::uint64_t),
                 b.CreateLShr(read_ticket(b), rt::kTicketShift));
}

Value* is_claimed(Builder& b, Value* flags) {
  return b.CreateIsNotNull(b.CreateLoad(b.getInt32Ty(), claim_address(b, flags), true));
}

void write(Builder& b, Value* record, std::size_t offset, Value* value) {
  b.CreateStore(value, at(b, record, offset), true);
}

/// The first of an origin's threads to come here writes its record, and has `add_details` emit all but the site.
void claim_record(Builder& b, Value* flags, Value* site, llvm::function_ref<void(Value*)> add_details) {
  Value* const before = b.CreateAtomicRMW(llvm::AtomicRMWInst::Xchg, claim_address(b, flags), b.getInt32(1), {},
                                          llvm::AtomicOrdering::Monotonic);
  emit_if(b, b.CreateIsNull(before), [&] {
    Value* const records = read_channel(b, b.getPtrTy(kGlobalSpace), offsetof(FailureChannel, records));
    Value* const record = element(b, records, sizeof(FailureRecord), origin_number(b));
    write(b, record, offsetof(FailureRecord, site), site);
    add_details(record);
    b.CreateIntrinsic(llvm::Intrinsic::nvvm_membar_sys, Operands());
    write(b, record, offsetof(FailureRecord, complete), b.getInt32(1));
  });
}

/// `values` starts with the block's x, y and z, and the thread's.
void write_details(Builder& b, Value* record, Operands values) {
  write(b, record, offsetof(FailureRecord, module), read_channel(b, b.getInt64Ty(), offsetof(FailureChannel, module)));
  for (int axis = 0; axis < 3; ++axis) {
    write(b, record, offsetof(FailureRecord, block) + sizeof(std::uint32_t) * axis, values[axis]);
    write(b, record, offsetof(FailureRecord, thread) + sizeof(std::uint32_t) * axis, values[3 + axis]);
  }
  for (std::size_t i = 0; i < rt::kFailureValues; ++i)
    write(b, record, offsetof(FailureRecord, values) + sizeof(std::int64_t) * i, values[6 + i]);
}

/// For a thread that has seen its host thread's alarm. It stores true in `result` if the thread is to end.
void answer_alarm(Builder& b, Value* flags, Value* alarm, Value* result) {
  Value* const now = b.CreateIntrinsic(llvm::Intrinsic::nvvm_read_ptx_sreg_globaltimer, Operands());
  Value* const is_first = b.CreateICmpEQ(alarm, b.getInt64(1));
  // An exchange would bring back an alarm that the host has just cleared.
  emit_if(b, is_first, [&] {
    b.CreateAtomicCmpXchg(alarm_address(b, flags), alarm, now, {}, llvm::AtomicOrdering::Monotonic,
                          llvm::AtomicOrdering::Monotonic, b.getContext().getOrInsertSyncScopeID("device"));
  });
  Value* const is_late = b.CreateICmpSGT(b.CreateSub(now, alarm), b.getInt64(rt::kPatienceNanoseconds));
  // If the origin is claimed, this records nothing.
  emit_if(b, b.CreateOr(is_claimed(b, flags), b.CreateAnd(b.CreateNot(is_first), is_late)), [&] {
    claim_record(b, flags, b.getInt32(rt::kGaveUpSite), [](Value*) {});
    b.CreateStore(b.getTrue(), result);
  });
}

}  // namespace

void record_gpu_failure(Builder& b, Value* site, Operands thread, Operands values) {
  std::vector<Value*> arguments = {site};
  arguments.insert(arguments.end(), thread.begin(), thread.end());
  for (const ir::Special which : {ir::Special::Block, ir::Special::Thread}) {
    for (int axis = 0; thread.empty() && axis < 3; ++axis)
      arguments.push_back(read_special(b, special_code(which, axis)));
  }
  arguments.insert(arguments.end(), values.begin(), values.end());
  llvm::CallInst* const call = call_external(b, "kukri_record_failure", b.getVoidTy(), arguments);
  llvm::Function& function = *call->getCalledFunction();
  if (!function.isDeclaration()) return;

  function.setLinkage(llvm::GlobalValue::InternalLinkage);
  function.setDoesNotThrow();
  function.addFnAttr(llvm::Attribute::Cold);
  Builder inside(llvm::BasicBlock::Create(b.getContext(), "", &function));
  for (llvm::Argument& argument : function.args()) arguments[argument.getArgNo()] = &argument;
  Value* const flags = flags_address(inside);
  emit_if(inside, inside.CreateIsNotNull(flags), [&] {
    claim_record(inside, flags, arguments.front(),
                 [&](Value* record) { write_details(inside, record, Operands(arguments).drop_front()); });
    // An alarm that already holds a time keeps it.
    inside.CreateAtomicRMW(llvm::AtomicRMWInst::UMax, alarm_address(inside, flags), inside.getInt64(1), {},
                           llvm::AtomicOrdering::Monotonic);
  });
  inside.CreateRetVoid();
}

Value* failure_is_claimed(Builder& b) {
  Value* const result = stack_memory(b, 1, 1);
  b.CreateStore(b.getFalse(), result);
  Value* const flags = flags_address(b);
  emit_if(b, b.CreateIsNotNull(flags), [&] { b.CreateStore(is_claimed(b, flags), result); });
  return b.CreateLoad(b.getInt1Ty(), result);
}

Value* gives_up_spinning(Builder& b) {
  Value* const result = stack_memory(b, 1, 1);
  b.CreateStore(b.getFalse(), result);
  Value* const flags = flags_address(b);
  emit_if(b, b.CreateIsNotNull(flags), [&] {
    Value* const alarm = b.CreateLoad(b.getInt64Ty(), alarm_address(b, flags), true);
    emit_if(b, b.CreateIsNotNull(alarm), [&] { answer_alarm(b, flags, alarm, result); });
  });
  return b.CreateLoad(b.getInt1Ty(), result);
}

}  // namespace kukri::codegen
