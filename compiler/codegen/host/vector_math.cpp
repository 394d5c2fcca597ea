#include <llvm/IR/VFABIDemangler.h>
#include <llvm/Transforms/Utils/ModuleUtils.h>

#include "compiler/codegen/host/cpu.hpp"
#include "runtime/cpu/library.hpp"
#include "runtime/support/fail.hpp"

namespace kukri::codegen {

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
      auto* const type = llvm::FixedVectorType::get(scalar->getReturnType(), lanes);
      auto* const vector = llvm::Function::Create(llvm::FunctionType::get(type, {type}, false),
                                                  llvm::GlobalValue::ExternalLinkage, wide, module);
      vector->setDoesNotAccessMemory();
      vector->setDoesNotThrow();
      vector->setWillReturn();
      llvm::appendToCompilerUsed(module, {vector});
      variants.push_back(fmt::format("_ZGV_LLVM_N{}v_{}({})", lanes, name, wide));
    }
    if (variants.empty()) continue;
    scalar->addFnAttr(llvm::Attribute::Speculatable);  // So it may be called for the lanes that a condition leaves out.
    for (llvm::User* const user : scalar->users())
      llvm::VFABI::setVectorVariantNames(llvm::cast<llvm::CallInst>(user), variants);
  }
}

}  // namespace kukri::codegen
