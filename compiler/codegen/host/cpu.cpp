#include "compiler/codegen/host/cpu.hpp"

#include <cstddef>

#include "compiler/source/diagnostic.hpp"
#include "runtime/cpu/sanitizer/hooks.hpp"

namespace kukri::codegen {
namespace {

using ir::Op;
using ir::Special;
using llvm::Value;
using rt::cpu::BlockContext;

enum Hidden : std::uint8_t { kContext, kThread, kThreadX };

Value* hidden(Builder& b, int which) { return b.GetInsertBlock()->getParent()->getArg(which); }

Value* special(Builder& b, int code) {
  if (code < special_code(Special::Block)) return hidden(b, kThreadX + code);
  if (code == special_code(Special::Lane)) return b.CreateAnd(hidden(b, kThread), rt::cpu::kWarpSize - 1);
  // The context starts with the block's index, its extents and the grid's, in the order of their codes.
  const bool is_size = code == special_code(Special::DynamicSharedBytes);
  const std::size_t offset = is_size ? offsetof(BlockContext, dynamic_shared_bytes)
                                     : sizeof(std::uint32_t) * (code - special_code(Special::Block));
  return b.CreateAnd(read_context(b, b.getInt32Ty(), offset), 0x7FFFFFFF);
}

/// LLVM is told nothing of what a hook touches, so each stays in its place among the accesses.
Value* call_hook(Builder& b, const std::string& name, Operands operands) {
  std::vector<Value*> arguments = {hidden(b, kContext), hidden(b, kThread)};
  arguments.insert(arguments.end(), operands.begin(), operands.end());
  return call_external(b, std::string(kLibraryPrefix) + name, b.getVoidTy(), arguments);
}

class Cpu final : public Machine {
 public:
  Cpu(llvm::Module& module, const Entry& kernel)
      : module_(module), kernel_(kernel), frozen_(kernel.program.globals.size()) {}

  std::vector<llvm::Type*> hidden_parameters() override {
    std::vector<llvm::Type*> types(kThreadX + 3, llvm_type(module_.getContext(), Repr::I32));
    types[kContext] = llvm_type(module_.getContext(), Repr::Ptr);
    return types;
  }

  void set_attributes(llvm::Function& function) override {
    function.setDoesNotThrow();
    function.addFnAttr("probe-stack", "inline-asm");
    function.addDereferenceableParamAttr(kContext, sizeof(BlockContext));
    function.addParamAttr(kContext,
                          llvm::Attribute::getWithAlignment(module_.getContext(), llvm::Align(alignof(BlockContext))));
  }

  bool abandons_waits() const override { return false; }
  llvm::SyncScope::ID atomic_scope() override { return llvm::SyncScope::System; }

  Value* global(Builder& b, std::size_t index) override {
    const ir::Global& global = kernel_.program.globals[index];
    if (global.space == ir::Global::Space::DynamicShared)
      return read_context(b, b.getPtrTy(), offsetof(BlockContext, dynamic_shared));
    if (global.space == ir::Global::Space::Shared) {
      return b.CreateInBoundsPtrAdd(read_context(b, b.getPtrTy(), offsetof(BlockContext, shared)),
                                    b.getInt64(kernel_.usage.shared_offsets[index]));
    }
    if (frozen_[index] == nullptr) frozen_[index] = frozen_bytes(module_, global, 0);
    return frozen_[index];
  }

  Value* library(Builder& b, const std::string& name, llvm::Type* result, Operands arguments) override {
    if (name.starts_with(rt::cpu::kHookPrefix)) return call_hook(b, name, arguments);
    llvm::CallInst* const call = call_external(b, std::string(kLibraryPrefix) + name, result, arguments);
    call->setDoesNotThrow();
    call->addFnAttr(llvm::Attribute::WillReturn);
    const bool writes =
        llvm::any_of(arguments, [](const Value* argument) { return argument->getType()->isPointerTy(); });
    writes ? call->setOnlyAccessesArgMemory() : call->setDoesNotAccessMemory();
    return call;
  }

  Value* lower(Builder& b, const ir::Instruction& instruction, Operands) override {
    if (instruction.op == Op::Special) return special(b, static_cast<int>(instruction.special_code()));
    if (instruction.op == Op::ThreadSlot) return slot_address(b, instruction.slot(), hidden(b, kThread));
    if (instruction.op == Op::Store) return nullptr;
    // A sleep or a leftover yield only has to make a loop read memory again.
    const bool within_block = instruction.op != Op::Fence || instruction.fence_scope() == ir::FenceScope::Block;
    if (instruction.effect() == ir::Effect::Write) {
      b.CreateFence(llvm::AtomicOrdering::SequentiallyConsistent,
                    within_block ? llvm::SyncScope::SingleThread : llvm::SyncScope::System);
    }
    return nullptr;
  }

  void print(Builder& b, Value* format, Value* arguments) override {
    call_external(b, std::string(kLibraryPrefix) + "print", b.getInt32Ty(), {format, arguments});
  }

  void record_failure(Builder& b, Value* site, Operands values, Operands thread) override {
    std::vector<Value*> all = values;
    for (Value* const coordinate : thread) all.push_back(b.CreateZExt(coordinate, b.getInt64Ty()));
    auto* const type =
        llvm::FunctionType::get(b.getVoidTy(), {b.getPtrTy(), b.getInt32Ty(), b.getInt32Ty(), b.getPtrTy()}, false);
    b.CreateCall(type, read_context(b, b.getPtrTy(), offsetof(BlockContext, raise)),
                 {hidden(b, kContext), hidden(b, kThread), site, spill(b, all)});
  }

 private:
  llvm::Module& module_;
  const Entry& kernel_;
  std::vector<llvm::GlobalVariable*> frozen_;
};

}  // namespace

std::unique_ptr<Machine> make_cpu(llvm::Module& module, const Entry& kernel) {
  return std::make_unique<Cpu>(module, kernel);
}

Value* slot_address(Builder& b, rt::cpu::Slot slot, Value* thread) {
  const auto times = [&](Value* count, std::int64_t factor) {
    return b.CreateNSWMul(b.CreateZExt(count, b.getInt64Ty()), b.getInt64(factor));
  };
  Value* const frame = read_context(b, b.getPtrTy(), offsetof(BlockContext, frame));
  Value* const column = b.CreateInBoundsPtrAdd(
      frame, times(read_context(b, b.getInt32Ty(), offsetof(BlockContext, capacity)), slot.offset));
  return b.CreateInBoundsPtrAdd(column, times(thread, slot.size));
}

Value* read_context(Builder& b, llvm::Type* type, std::size_t offset) {
  llvm::LoadInst* const value = b.CreateLoad(type, b.CreateInBoundsPtrAdd(hidden(b, kContext), b.getInt64(offset)));
  value->setMetadata(llvm::LLVMContext::MD_invariant_load, llvm::MDNode::get(b.getContext(), {}));
  return value;
}

}  // namespace kukri::codegen
