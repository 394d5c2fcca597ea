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

}  // namespace

void emit_thread_loop(const std::string& symbol, llvm::Function& body, Machine& machine) {
  Builder b(body.getContext());
  auto* const type =
      llvm::FunctionType::get(b.getVoidTy(), {b.getPtrTy(), b.getPtrTy(), b.getInt32Ty(), b.getInt32Ty()}, false);
  auto* const function = llvm::Function::Create(type, llvm::GlobalValue::ExternalLinkage, symbol, body.getParent());
  machine.set_attributes(*function);
  b.SetInsertPoint(llvm::BasicBlock::Create(b.getContext(), "", function));

  const std::size_t hidden = machine.hidden_parameters().size();
  std::vector<Value*> arguments(hidden, function->getArg(0));
  for (std::size_t i = hidden; i < body.arg_size(); ++i) {
    arguments.push_back(
        b.CreateLoad(body.getArg(i)->getType(), b.CreateConstGEP1_64(b.getInt64Ty(), function->getArg(1), i - hidden)));
  }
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

}  // namespace kukri::codegen
