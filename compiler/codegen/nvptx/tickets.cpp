// Brings a launch's ticket to the code that reports a failure. Until LLVM's passes have run, the ticket is the result
// of a call, so that only the functions which are then left, and which can still fail, are given a parameter for it.
#include <llvm/ADT/DenseMap.h>

#include "compiler/codegen/nvptx/gpu.hpp"

namespace kukri::codegen {
namespace {

constexpr const char* kTicketReader = "kukri_ticket";
constexpr const char* kTakesTicket = "kukri-takes-ticket";

}  // namespace

llvm::Value* read_ticket(Builder& b) {
  llvm::CallInst* const call = call_external(b, kTicketReader, b.getInt32Ty(), {});
  llvm::Function& reader = *call->getCalledFunction();
  reader.setDoesNotAccessMemory();
  reader.setDoesNotThrow();
  reader.setWillReturn();
  return call;
}

void mark_as_taking_ticket(llvm::Function& entry) { entry.addFnAttr(kTakesTicket); }

void pass_tickets(llvm::Module& module) {
  llvm::Function* const reader = module.getFunction(kTicketReader);
  if (reader == nullptr) return;
  llvm::DenseMap<const llvm::Function*, llvm::Value*> tickets;
  // Giving a function the parameter makes its callers read the ticket in turn.
  while (!reader->use_empty()) {
    auto* const read = llvm::cast<llvm::CallInst>(reader->user_back());
    llvm::Function* function = read->getFunction();
    if (!tickets.contains(function)) {
      llvm::Value* ticket = llvm::ConstantInt::get(read->getType(), 0);
      if (function->hasLocalLinkage() || function->hasFnAttribute(kTakesTicket)) {
        function = &append_parameter(*function, read_ticket);
        ticket = function->getArg(function->arg_size() - 1);
      }
      tickets[function] = ticket;
    }
    read->replaceAllUsesWith(tickets[function]);
    read->eraseFromParent();
  }
  reader->eraseFromParent();
}

llvm::Function& append_parameter(llvm::Function& old, llvm::function_ref<llvm::Value*(Builder&)> argument) {
  std::vector<llvm::Type*> parameters(old.getFunctionType()->param_begin(), old.getFunctionType()->param_end());
  parameters.push_back(llvm::Type::getInt32Ty(old.getContext()));
  llvm::Function* const function = llvm::Function::Create(
      llvm::FunctionType::get(old.getReturnType(), parameters, false), old.getLinkage(), "", old.getParent());
  function->copyAttributesFrom(&old);
  function->copyMetadata(&old, 0);
  function->takeName(&old);
  function->splice(function->begin(), &old);
  for (llvm::Argument& each : old.args()) each.replaceAllUsesWith(function->getArg(each.getArgNo()));
  for (llvm::User* const user : llvm::make_early_inc_range(old.users())) {
    auto* const call = llvm::cast<llvm::CallInst>(user);
    Builder b(call);
    std::vector<llvm::Value*> arguments(call->arg_begin(), call->arg_end());
    arguments.push_back(argument(b));
    llvm::CallInst* const replacement = b.CreateCall(function, arguments);
    replacement->setCallingConv(call->getCallingConv());
    replacement->setAttributes(call->getAttributes());
    call->replaceAllUsesWith(replacement);
    call->eraseFromParent();
  }
  old.eraseFromParent();
  return *function;
}

}  // namespace kukri::codegen
