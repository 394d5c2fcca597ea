// Threads are taken a row at a time, so that the inner loop counts up x and nothing else, which LLVM can vectorise.
#include <cstddef>

#include "compiler/codegen/host/cpu.hpp"

namespace kukri::codegen {
namespace {

using llvm::Value;

/// Runs `body` from `first`, which is below `last`, on to each value that it returns, until that is `last`.
void emit_loop(Builder& b, Value* first, Value* last, llvm::function_ref<Value*(Value*)> body) {
  llvm::BasicBlock* const before = b.GetInsertBlock();
  llvm::BasicBlock* const top = new_block(b);
  llvm::BasicBlock* const after = new_block(b);
  b.CreateBr(top);
  b.SetInsertPoint(top);
  llvm::PHINode* const counter = b.CreatePHI(first->getType(), 2);
  Value* const next = body(counter);
  counter->addIncoming(first, before);
  counter->addIncoming(next, b.GetInsertBlock());
  b.CreateCondBr(b.CreateICmpULT(next, last), top, after);
  b.SetInsertPoint(after);
}

/// The context, the words, the first and last thread, and then the kernel's parameters.
llvm::Function* declare(const std::string& symbol, llvm::Function& body, llvm::ArrayRef<llvm::Type*> parameters,
                        Machine& machine) {
  Builder b(body.getContext());
  std::vector<llvm::Type*> types = {b.getPtrTy(), b.getPtrTy(), b.getInt32Ty(), b.getInt32Ty()};
  types.insert(types.end(), parameters.begin(), parameters.end());
  const auto linkage = symbol.empty() ? llvm::GlobalValue::InternalLinkage : llvm::GlobalValue::ExternalLinkage;
  auto* const function =
      llvm::Function::Create(llvm::FunctionType::get(b.getVoidTy(), types, false), linkage, symbol, body.getParent());
  machine.set_attributes(*function);
  return function;
}

void emit_loops(llvm::Function* function, llvm::Function& body, std::size_t hidden) {
  Builder b(llvm::BasicBlock::Create(body.getContext(), "", function));
  std::vector<Value*> arguments(hidden, function->getArg(0));
  for (llvm::Argument& parameter : llvm::drop_begin(function->args(), 4)) arguments.push_back(&parameter);
  // The masks change no value; they tell LLVM that nothing here is large or negative.
  const auto small = [&](Value* value) { return b.CreateAnd(value, 2047); };
  Value* const width = small(read_context(b, b.getInt32Ty(), offsetof(rt::cpu::BlockContext, block_dim)));
  Value* const height =
      small(read_context(b, b.getInt32Ty(), offsetof(rt::cpu::BlockContext, block_dim) + sizeof(std::uint32_t)));
  Value* const last = small(function->getArg(3));
  emit_loop(b, small(function->getArg(2)), last, [&](Value* first) {
    Value* const row = small(b.CreateUDiv(first, width));
    Value* const row_start = small(b.CreateMul(row, width));
    Value* const row_end = b.CreateBinaryIntrinsic(llvm::Intrinsic::umin, b.CreateAdd(row_start, width), last);
    arguments[3] = b.CreateURem(row, height);
    arguments[4] = b.CreateUDiv(row, height);
    emit_loop(b, small(b.CreateSub(first, row_start)), small(b.CreateSub(row_end, row_start)), [&](Value* x) {
      arguments[1] = b.CreateAdd(row_start, x, "", true, true);
      arguments[2] = x;
      b.CreateCall(&body, arguments)->addFnAttr(llvm::Attribute::AlwaysInline);
      return b.CreateAdd(x, b.getInt32(1), "", true, true);
    });
    return row_end;
  });
  b.CreateRetVoid();
}

/// Calls `loops` for all the threads at once if they agree on the common slots, and otherwise for each alone.
void emit_runs(Builder& b, llvm::Function* loops, std::vector<Value*> arguments,
               std::span<const rt::cpu::Slot> common) {
  Value* const last = arguments[3];
  emit_loop(b, arguments[2], last, [&](Value* first) {
    Value* const second = b.CreateAdd(first, b.getInt32(1));
    Value* const others = b.CreateZExt(b.CreateSub(last, second), b.getInt64Ty());
    Value* differences = b.getInt32(0);
    for (const rt::cpu::Slot slot : common) {
      Value* const own = slot_address(b, slot, first);
      arguments.push_back(b.CreateLoad(b.getIntNTy(8 * slot.size), own));
      Value* const bytes = b.CreateMul(others, b.getInt64(slot.size));
      differences = b.CreateOr(differences,
                               call_external(b, "memcmp", b.getInt32Ty(), {own, slot_address(b, slot, second), bytes}));
    }
    arguments[2] = first;
    arguments[3] = b.CreateSelect(b.CreateIsNull(differences), last, second);
    b.CreateCall(loops, arguments);
    return arguments[3];
  });
}

}  // namespace

void emit_thread_loop(const std::string& symbol, llvm::Function& body, Machine& machine,
                      std::span<const passes::PointerFacts> pointers, std::span<const rt::cpu::Slot> common) {
  const std::size_t hidden = machine.hidden_parameters().size();
  const llvm::ArrayRef<llvm::Type*> parameters = body.getFunctionType()->params().drop_front(hidden);
  // The loops are a function of their own, so that what is known of its parameters holds across the threads.
  llvm::Function* const loops = declare("", body, parameters, machine);
  std::vector<passes::PointerFacts> facts(pointers.begin(), pointers.end());
  facts.resize(parameters.size());  // A strip's words and the common slots follow the kernel's own.
  describe_pointers(*loops, facts);
  emit_loops(loops, body, hidden);

  llvm::Function* const run = declare(symbol, body, {}, machine);
  Builder b(llvm::BasicBlock::Create(body.getContext(), "", run));
  std::vector<Value*> arguments;
  for (llvm::Argument& argument : run->args()) arguments.push_back(&argument);
  for (std::size_t i = 0; i < parameters.size() - common.size(); ++i)
    arguments.push_back(b.CreateLoad(parameters[i], b.CreateConstGEP1_64(b.getInt64Ty(), run->getArg(1), i)));
  if (common.empty()) {
    b.CreateCall(loops, arguments);
  } else {
    emit_runs(b, loops, arguments, common);
  }
  b.CreateRetVoid();
}

}  // namespace kukri::codegen
