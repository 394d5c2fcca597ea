#include "compiler/codegen/nvptx/foreign.hpp"

#include "compiler/codegen/nvptx/numba_layout.hpp"
#include "compiler/values/foreign.hpp"
#include "runtime/support/fail.hpp"

namespace kukri::codegen {
namespace {

using llvm::Value;

void append_leaves(Builder& b, Value* value, std::vector<Value*>& leaves) {
  if (!value->getType()->isAggregateType()) return leaves.push_back(value);
  for (unsigned i = 0; llvm::ExtractValueInst::getIndexedType(value->getType(), i) != nullptr; ++i)
    append_leaves(b, b.CreateExtractValue(value, i), leaves);
}

/// PTX passes an integer of under 32 bits in 32, which the caller extends.
void extend_narrow_integers(llvm::CallInst& call, unsigned position, Type type) {
  if (!type.is_number() || !call.getArgOperand(position)->getType()->isIntegerTy() || type.item_size() >= 4) return;
  const auto extension = is_signed(type.scalar()) ? llvm::Attribute::SExt : llvm::Attribute::ZExt;
  call.addParamAttr(position, extension);
  call.getCalledFunction()->addParamAttr(position, extension);
}

}  // namespace

Value* call_foreign(Builder& b, const values::Foreign& callee, Operands operands) {
  llvm::Module& module = *b.GetInsertBlock()->getModule();
  const Type result = *callee.signature.result;
  llvm::Type* const layout = numba_type(b.getContext(), result);
  Value* const cells = operands.front();
  operands = operands.drop_front();

  std::vector<Value*> arguments;
  if (!callee.c_abi) arguments.push_back(stack_memory(b, module.getDataLayout().getTypeAllocSize(layout), 16));
  std::vector<std::pair<unsigned, Type>> starts;
  for (const Type type : callee.signature.parameters) {
    if (type.is_number()) starts.emplace_back(arguments.size(), type);
    Value* const value = to_numba(b, type, operands);
    callee.c_abi ? arguments.push_back(value) : append_leaves(b, value, arguments);
  }

  std::vector<llvm::Type*> parameters;
  for (const Value* const argument : arguments) parameters.push_back(argument->getType());
  llvm::Type* const returned = !callee.c_abi ? b.getInt32Ty() : result.is(TypeKind::None) ? b.getVoidTy() : layout;
  llvm::FunctionType* const type = llvm::FunctionType::get(returned, parameters, false);
  auto* const function = llvm::dyn_cast<llvm::Function>(module.getOrInsertFunction(callee.symbol, type).getCallee());
  if (function == nullptr || function->getFunctionType() != type)
    fail(ErrorKind::Compile, "'{}' is declared twice, with different signatures", callee.symbol);
  function->setConvergent();
  function->setDoesNotThrow();
  llvm::CallInst* const call = b.CreateCall(function, arguments);
  call->addFnAttr(llvm::Attribute::NoBuiltin);  // It may share its name with a function of the C library.
  for (const auto& [position, number] : starts) extend_narrow_integers(*call, position, number);

  std::vector<Value*> parts;
  if (!result.parts().empty())
    from_numba(b, result, callee.c_abi ? static_cast<Value*>(call) : b.CreateLoad(layout, arguments.front()), parts);
  for (std::size_t i = 0; i < parts.size(); ++i) {
    Value* const part = parts[i]->getType()->isIntegerTy(1) ? b.CreateZExt(parts[i], b.getInt8Ty()) : parts[i];
    b.CreateStore(part, b.CreateConstGEP1_64(b.getInt64Ty(), cells, i));
  }
  return callee.c_abi ? static_cast<Value*>(b.getInt32(0)) : call;
}

}  // namespace kukri::codegen
