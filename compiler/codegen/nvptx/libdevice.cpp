#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/Linker/Linker.h>
#include <llvm/Transforms/IPO/Internalize.h>

#include "compiler/codegen/nvptx/gpu.hpp"
#include "compiler/toolkit/toolkit.hpp"
#include "runtime/fail.hpp"

namespace kukri::codegen {
namespace {

bool is_wanted(const llvm::Function& function) {
  return function.isDeclaration() && function.getName().starts_with("__nv_");
}

/// libdevice asks how it should compute. LLVM's own answer is 0 to all, which would make square roots approximate.
void answer_questions(llvm::Function* reflect, int architecture) {
  if (reflect == nullptr) return;
  for (llvm::User* const user : llvm::make_early_inc_range(reflect->users())) {
    auto* const call = llvm::cast<llvm::CallInst>(user);
    const auto* const text =
        llvm::cast<llvm::GlobalVariable>(call->getArgOperand(0)->stripPointerCasts())->getInitializer();
    const llvm::StringRef question = llvm::cast<llvm::ConstantDataSequential>(text)->getAsCString();
    const int answer = question == "__CUDA_ARCH" ? architecture * 10 : question.starts_with("__CUDA_PREC_") ? 1 : 0;
    call->replaceAllUsesWith(llvm::ConstantInt::get(call->getType(), answer));
    call->eraseFromParent();
  }
}

}  // namespace

void link_libdevice(llvm::Module& module, int architecture) {
  if (llvm::none_of(module, is_wanted)) return;
  auto library =
      llvm::getLazyBitcodeModule(llvm::MemoryBufferRef(toolkit::libdevice_bitcode(), "libdevice"), module.getContext());
  if (!library)
    fail(ErrorKind::File, "{} is not libdevice: {}", toolkit::require(toolkit::Part::Libdevice),
         llvm::toString(library.takeError()));
  (*library)->setTargetTriple(module.getTargetTriple());
  (*library)->setDataLayout(module.getDataLayout());
  const auto hide = [](llvm::Module& linked, const llvm::StringSet<>& brought) {
    llvm::internalizeModule(linked, [&](const llvm::GlobalValue& value) { return !brought.contains(value.getName()); });
  };
  if (llvm::Linker::linkModules(module, std::move(*library), llvm::Linker::LinkOnlyNeeded, hide))
    fail(ErrorKind::File, "libdevice cannot be linked");
  if (const auto missing = llvm::find_if(module, is_wanted); missing != module.end())
    fail(ErrorKind::File, "this libdevice has no {}", missing->getName().str());
  answer_questions(module.getFunction("__nvvm_reflect"), architecture);
  answer_questions(module.getFunction("llvm.nvvm.reflect"), architecture);
}

}  // namespace kukri::codegen
