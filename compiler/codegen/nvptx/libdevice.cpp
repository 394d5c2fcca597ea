#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/Linker/Linker.h>
#include <llvm/Transforms/IPO/Internalize.h>

#include "compiler/codegen/nvptx/gpu.hpp"
#include "compiler/toolkit/toolkit.hpp"
#include "runtime/support/fail.hpp"

namespace kukri::codegen {
namespace {

bool is_wanted(const llvm::Function& function) {
  return function.isDeclaration() && function.getName().starts_with("__nv_");
}

/// libdevice asks how it should compute. LLVM's own answer is 0 to all, which would make square roots approximate.
void answer_questions(llvm::Function* reflect, int architecture, bool flushes) {
  if (reflect == nullptr) return;
  for (llvm::User* const user : llvm::make_early_inc_range(reflect->users())) {
    auto* const call = llvm::cast<llvm::CallInst>(user);
    const auto* const text =
        llvm::cast<llvm::GlobalVariable>(call->getArgOperand(0)->stripPointerCasts())->getInitializer();
    const llvm::StringRef question = llvm::cast<llvm::ConstantDataSequential>(text)->getAsCString();
    const bool yes = question.starts_with("__CUDA_PREC_") || (flushes && question == "__CUDA_FTZ");
    const int answer = question == "__CUDA_ARCH" ? architecture * 10 : static_cast<int>(yes);
    call->replaceAllUsesWith(llvm::ConstantInt::get(call->getType(), answer));
    call->eraseFromParent();
  }
}

/// Older copies of libdevice have no fast tanh, and newer ones use an intrinsic that only NVIDIA's LLVM knows.
void define_fast_tanh(llvm::Function* function, int architecture) {
  if (function == nullptr) return;
  function->setLinkage(llvm::GlobalValue::InternalLinkage);
  function->addFnAttr(llvm::Attribute::AlwaysInline);
  Builder b(llvm::BasicBlock::Create(function->getContext(), "", function));
  llvm::Value* const x = function->getArg(0);
  b.CreateRet(architecture >= 75 ? call_assembly(b, "tanh.approx.f32 $0, $1;", "=f,f", x)
                                 : call_external(b, "__nv_tanhf", x->getType(), x));
}

}  // namespace

void link_libdevice(llvm::Module& module, int architecture) {
  // Entries share one copy of each function, so it flushes subnormals only if they all do.
  const bool flushes = llvm::all_of(module, [](const llvm::Function& function) {
    return function.isDeclaration() || function.hasFnAttribute(kSubnormalMode);
  });
  define_fast_tanh(module.getFunction("__nv_fast_tanhf"), architecture);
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
  answer_questions(module.getFunction("__nvvm_reflect"), architecture, flushes);
  answer_questions(module.getFunction("llvm.nvvm.reflect"), architecture, flushes);
}

}  // namespace kukri::codegen
