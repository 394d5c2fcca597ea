// What differs between the targets when an instruction becomes LLVM's IR.
#pragma once

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

#include "compiler/ir/ir.hpp"
#include "compiler/passes/pointer_facts.hpp"

namespace kukri::codegen {

using Builder = llvm::IRBuilder<>;
using Operands = llvm::ArrayRef<llvm::Value*>;

llvm::Type* llvm_type(llvm::LLVMContext& context, Repr type);

/// Each method emits at the builder's place, in a function that starts with the hidden parameters.
class Machine {
 public:
  virtual ~Machine() = default;

  /// What every function is passed before its own parameters.
  virtual std::vector<llvm::Type*> hidden_parameters() = 0;
  virtual void set_attributes(llvm::Function& function) = 0;
  /// Whether a thread that waits can be told to give up, because another has raised.
  virtual bool abandons_waits() const = 0;
  virtual llvm::SyncScope::ID atomic_scope() = 0;

  virtual llvm::Value* global(Builder& b, std::size_t index) = 0;
  virtual llvm::Value* library(Builder& b, const std::string& name, llvm::Type* result, Operands arguments) = 0;
  /// A Special, an approximate FDiv or Sqrt, a Load or Store with a cache hint, an Assembly, Fence, Sleep, Wait or
  /// ThreadSlot. A wait that can be abandoned gives whether it was. Null asks for the plain FDiv, Sqrt, Load or Store.
  virtual llvm::Value* lower(Builder& b, const ir::Instruction& instruction, Operands operands) = 0;
  virtual void print(Builder& b, llvm::Value* format, llvm::Value* arguments) = 0;
  /// A site's number, in the block that leads from a failed test to the function's one cold exit.
  virtual llvm::Value* failure_site(Builder& b, std::int64_t site) { return b.getInt32(site); }
  /// `values` holds rt::kFailureValues integers. `thread` is empty, or the block and thread that Function::thread_index
  /// gives.
  virtual void record_failure(Builder& b, llvm::Value* site, Operands values, Operands thread) = 0;
};

// Helpers for both machines.

/// Memory in the function's frame.
llvm::AllocaInst* stack_memory(Builder& b, std::int64_t bytes, int alignment);
/// The address of a new run of 8-byte cells that hold the values.
llvm::Value* spill(Builder& b, Operands values);
llvm::CallInst* call_external(Builder& b, const std::string& name, llvm::Type* result, Operands arguments);
/// A private, read-only copy of a Constant or a Text.
llvm::GlobalVariable* frozen_bytes(llvm::Module& module, const ir::Global& global, unsigned address_space);
/// Tells LLVM what is known of a function's last parameters.
void describe_pointers(llvm::Function& function, std::span<const passes::PointerFacts> pointers);
llvm::BasicBlock* new_block(Builder& b);
/// Emits `body` under a condition, and goes on after it.
void emit_if(Builder& b, llvm::Value* condition, llvm::function_ref<void()> body);

}  // namespace kukri::codegen
