#include "compiler/codegen/machine.hpp"

namespace kukri::codegen {

llvm::Type* llvm_type(llvm::LLVMContext& context, Repr type) {
  switch (type) {
    case Repr::Void: return llvm::Type::getVoidTy(context);
    case Repr::F16: return llvm::Type::getHalfTy(context);
    case Repr::BF16: return llvm::Type::getBFloatTy(context);
    case Repr::F32: return llvm::Type::getFloatTy(context);
    case Repr::F64: return llvm::Type::getDoubleTy(context);
    case Repr::Ptr: return llvm::PointerType::getUnqual(context);
    default: return llvm::Type::getIntNTy(context, bit_width(type));
  }
}

llvm::AllocaInst* stack_memory(Builder& b, std::int64_t bytes, int alignment) {
  llvm::BasicBlock& entry = b.GetInsertBlock()->getParent()->getEntryBlock();
  llvm::AllocaInst* const memory =
      Builder(&entry, entry.begin())
          .CreateAlloca(llvm::ArrayType::get(b.getInt8Ty(), std::max<std::int64_t>(bytes, 1)));
  memory->setAlignment(llvm::Align(alignment));
  return memory;
}

llvm::Value* spill(Builder& b, Operands values) {
  llvm::Value* const cells = stack_memory(b, 8 * std::ssize(values), 8);
  for (unsigned i = 0; i < values.size(); ++i) b.CreateStore(values[i], b.CreateConstGEP1_32(b.getInt64Ty(), cells, i));
  return cells;
}

llvm::CallInst* call_external(Builder& b, const std::string& name, llvm::Type* result, Operands arguments) {
  std::vector<llvm::Type*> types;
  for (const llvm::Value* argument : arguments) types.push_back(argument->getType());
  return b.CreateCall(
      b.GetInsertBlock()->getModule()->getOrInsertFunction(name, llvm::FunctionType::get(result, types, false)),
      arguments);
}

llvm::GlobalVariable* frozen_bytes(llvm::Module& module, const ir::Global& global, unsigned address_space) {
  llvm::Constant* const bytes =
      llvm::ConstantDataArray::getString(module.getContext(), global.bytes, global.bytes.empty());
  auto* const variable =
      new llvm::GlobalVariable(module, bytes->getType(), true, llvm::GlobalValue::InternalLinkage, bytes,
                               "kukri_constant", nullptr, llvm::GlobalValue::NotThreadLocal, address_space);
  variable->setAlignment(llvm::Align(global.alignment));
  variable->setUnnamedAddr(llvm::GlobalValue::UnnamedAddr::Global);
  return variable;
}

void describe_pointers(llvm::Function& function, std::span<const passes::PointerFacts> pointers) {
  for (std::size_t i = 0; i < pointers.size(); ++i) {
    llvm::Argument& parameter = *function.getArg(function.arg_size() - pointers.size() + i);
    if (pointers[i].unaliased) parameter.addAttr(llvm::Attribute::NoAlias);
    if (pointers[i].read_only) parameter.addAttr(llvm::Attribute::ReadOnly);
    if (pointers[i].aligned)
      parameter.addAttr(llvm::Attribute::getWithAlignment(function.getContext(), llvm::Align(16)));
  }
}

llvm::BasicBlock* new_block(Builder& b) {
  return llvm::BasicBlock::Create(b.getContext(), "", b.GetInsertBlock()->getParent());
}

void emit_if(Builder& b, llvm::Value* condition, llvm::function_ref<void()> body) {
  llvm::BasicBlock* const inside = new_block(b);
  llvm::BasicBlock* const after = new_block(b);
  b.CreateCondBr(condition, inside, after);
  b.SetInsertPoint(inside);
  body();
  if (b.GetInsertBlock()->getTerminator() == nullptr) b.CreateBr(after);
  b.SetInsertPoint(after);
}

}  // namespace kukri::codegen
