#include <llvm/IR/VFABIDemangler.h>
#include <llvm/Transforms/Utils/ModuleUtils.h>

#include "compiler/codegen/host/cpu.hpp"
#include "runtime/cpu/library.hpp"
#include "runtime/support/fail.hpp"

namespace kukri::codegen {

namespace {

/// The runtime's function works in place.
llvm::Function& define_caller(llvm::Module& module, const std::string& import, llvm::Type* vector) {
  auto* const caller = llvm::Function::Create(llvm::FunctionType::get(vector, {vector}, false),
                                              llvm::GlobalValue::InternalLinkage, "vector_" + import, module);
  caller->setDoesNotAccessMemory();
  caller->setDoesNotThrow();
  caller->setWillReturn();
  Builder b(llvm::BasicBlock::Create(module.getContext(), "", caller));
  llvm::Value* const lanes = b.CreateAlloca(vector);
  b.CreateStore(caller->getArg(0), lanes);
  call_external(b, import, b.getVoidTy(), {lanes});
  b.CreateRet(b.CreateLoad(vector, lanes));
  return *caller;
}

}  // namespace

void offer_vector_math(llvm::Module& module) {
  std::vector<llvm::Function*> imports;
  for (llvm::Function& function : module) {
    if (function.isDeclaration() && function.getName().starts_with(kLibraryPrefix)) imports.push_back(&function);
  }
  for (llvm::Function* const scalar : imports) {
    const std::string name = scalar->getName().str();
    std::vector<std::string> variants;
    for (const unsigned lanes : {4U, 8U}) {
      const std::string wide = fmt::format("{}_{}", name, lanes);
      if (rt::cpu::library_function(std::string_view(wide).substr(kLibraryPrefix.size())) == nullptr) continue;
      llvm::Function& vector = define_caller(module, wide, llvm::FixedVectorType::get(scalar->getReturnType(), lanes));
      llvm::appendToCompilerUsed(module, {&vector});
      variants.push_back(fmt::format("_ZGV_LLVM_N{}v_{}({})", lanes, name, vector.getName().str()));
    }
    if (variants.empty()) continue;
    scalar->addFnAttr(llvm::Attribute::Speculatable);  // So it may be called for the lanes that a condition leaves out.
    for (llvm::User* const user : scalar->users())
      llvm::VFABI::setVectorVariantNames(llvm::cast<llvm::CallInst>(user), variants);
  }
}

}  // namespace kukri::codegen
