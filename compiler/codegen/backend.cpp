#include "compiler/codegen/backend.hpp"

#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/DiagnosticPrinter.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Verifier.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Pass.h>
#include <llvm/PassInfo.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/TargetSelect.h>

#include <atomic>
#include <cstdlib>
#include <mutex>

#include "runtime/support/fail.hpp"

namespace kukri::codegen {
namespace {

/// Thrown through LLVM, which would otherwise end the process.
struct Fatal : Error {
  explicit Fatal(const std::string& reason) : Error(ErrorKind::Internal, "internal error: LLVM gave up: " + reason) {}
};

void initialize() {
  static std::once_flag once;
  std::call_once(once, [] {
    LLVMInitializeNVPTXTargetInfo();
    LLVMInitializeNVPTXTarget();
    LLVMInitializeNVPTXTargetMC();
    LLVMInitializeNVPTXAsmPrinter();
    llvm::InitializeNativeTarget();
    llvm::InitializeNativeTargetAsmPrinter();
    // Options are process-wide in LLVM, but this copy of it is kukri's alone.
    // Without the last, LLVM 22 vectorises a conditional division that all lanes share by asking only the first lane.
    const char* const options[] = {"kukri", "-nvptx-short-ptr", "-unroll-partial-threshold=160",
                                   "-force-widen-divrem-via-safe-divisor"};
    llvm::cl::ParseCommandLineOptions(std::size(options), options);
    // glibc would return the heap after each compilation and fault it in for the next, until a larger block is freed.
    void* volatile const block = std::malloc(std::size_t{4} << 20U);
    std::free(block);
    llvm::install_fatal_error_handler([](void*, const char* reason, bool) { throw Fatal(reason); });
  });
}

/// LLVM's code generator without the passes that do nothing for PTX, or that ptxas does again.
class PtxPasses final : public llvm::legacy::PassManager {
 public:
  PtxPasses(Effort effort, const llvm::Module& module) : effort_(effort), has_long_block_(has_long_block(module)) {}

  void add(llvm::Pass* pass) override {
    static constexpr llvm::StringLiteral kNeverNeeded[] = {
        // For features that kernels lack.
        "mergeicmps", "expand-memcmp", "gc-lowering", "shadow-stack-gc-lowering", "consthoist", "replace-with-veclib",
        "partially-inline-libcalls", "post-inline-ee-instrument", "objc-arc-contract", "callbrprepare", "safe-stack",
        "stack-protector", "lowerinvoke", "fentry-insert", "xray-instrumentation", "machine-sanmd",
        "stack-frame-layout", "fixup-statepoint-caller-saved", "gc-analysis",
        // ptxas schedules and allocates for itself.
        "machine-scheduler", "early-machinelicm", "machine-cse", "machine-sink", "stack-slot-coloring"};
    // They take a quarter of the time, and gain a few percent in some loops.
    static constexpr llvm::StringLiteral kSlow[] = {"canon-freeze", "loop-reduce", "nary-reassociate"};
    const llvm::PassInfo* const info = llvm::Pass::lookupPassInfo(pass->getPassID());
    const llvm::StringRef name = info != nullptr ? info->getPassArgument() : "";
    const bool is_too_slow = (effort_ == Effort::Quick && llvm::is_contained(kSlow, name)) ||
                             (has_long_block_ && name == "load-store-vectorizer");
    if (llvm::is_contained(kNeverNeeded, name) || is_too_slow) {
      delete pass;
    } else {
      PassManager::add(pass);
    }
  }

 private:
  /// The vectorizer compares each access of a block with each other one, if any of them writes.
  static bool has_long_block(const llvm::Module& module) {
    constexpr std::size_t kMostPairs = 1 << 17;
    for (const llvm::Function& function : module) {
      for (const llvm::BasicBlock& block : function) {
        const std::size_t loads = llvm::count_if(block, llvm::IsaPred<llvm::LoadInst>);
        const std::size_t stores = llvm::count_if(block, llvm::IsaPred<llvm::StoreInst>);
        if ((loads + stores) * stores > kMostPairs) return true;
      }
    }
    return false;
  }

  Effort effort_;
  bool has_long_block_;
};

void collect_error(const llvm::DiagnosticInfo* diagnostic, void* errors) {
  if (diagnostic->getSeverity() != llvm::DS_Error) return;
  llvm::raw_string_ostream stream(*static_cast<std::string*>(errors));
  llvm::DiagnosticPrinterRawOStream printer(stream);
  diagnostic->print(printer);
}

/// Making a TargetMachine is a good part of a small compilation, so the last one of each kind is kept.
struct KeptMachine {
  /// It holds on to the names that it has seen.
  static constexpr int kMostUses = 256;

  static std::atomic<KeptMachine*>& spare(const TargetDescription& target, Effort effort) {
    static std::atomic<KeptMachine*> spares[2][3];
    return spares[target.triple.starts_with("nvptx") ? 1 : 0][static_cast<int>(effort)];
  }

  TargetDescription target;
  std::unique_ptr<llvm::TargetMachine> machine;
  int uses = 0;
};

std::unique_ptr<llvm::TargetMachine> make_machine(const TargetDescription& target, Effort effort) {
  initialize();
  const llvm::Triple triple(target.triple);
  std::string error;
  const llvm::Target* const found = llvm::TargetRegistry::lookupTarget(triple, error);
  if (found == nullptr) fail(ErrorKind::Internal, "internal error: {}", error);
  llvm::TargetOptions options;
  options.AllowFPOpFusion = llvm::FPOpFusion::Strict;
  if (triple.isNVPTX()) options.MCOptions.ABIName = "shortptr";  // Shared, constant and local addresses take 32 bits.
  const auto level = effort == Effort::Full    ? llvm::CodeGenOptLevel::Aggressive
                     : effort == Effort::Quick ? llvm::CodeGenOptLevel::Default
                                               : llvm::CodeGenOptLevel::None;
  return std::unique_ptr<llvm::TargetMachine>(
      found->createTargetMachine(triple, target.processor, target.features, options, llvm::Reloc::PIC_, {}, level));
}

}  // namespace

Backend::Backend(llvm::TargetMachine& machine, Effort effort)
    : module_("kukri", context_), effort_(effort), machine_(machine) {
  context_.setDiagnosticHandlerCallBack(collect_error, &errors_);
  context_.setDiscardValueNames(true);
  module_.setTargetTriple(machine.getTargetTriple());
  module_.setDataLayout(machine.createDataLayout());
}

std::string Backend::run(const TargetDescription& target, Effort effort,
                         const std::function<std::string(Backend&)>& work) {
  std::atomic<KeptMachine*>& spare = KeptMachine::spare(target, effort);
  std::unique_ptr<KeptMachine> kept(spare.exchange(nullptr));
  if (!kept || kept->target != target || ++kept->uses == KeptMachine::kMostUses)
    kept = std::make_unique<KeptMachine>(KeptMachine{target, make_machine(target, effort)});
  std::unique_ptr<Backend> backend(new Backend(*kept->machine, effort));
  try {
    std::string output = work(*backend);
    backend.reset();
    // It also numbers the calls in PTX, so one that has made any would not give the same text again.
    if (output.find("// callseq ") == std::string::npos) delete spare.exchange(kept.release());
    return output;
  } catch (const Fatal&) {
    // LLVM stopped half-way, so its state cannot be trusted even to be freed.
    std::ignore = backend.release();
    std::ignore = kept.release();
    throw;
  }
}

void Backend::optimize() {
  llvm::raw_string_ostream stream(errors_);
  if (llvm::verifyModule(module_, &stream))
    fail(ErrorKind::Internal, "internal error: the LLVM module is malformed: {}", errors_);
  run_llvm_passes(module_, machine_, effort_);
}

std::string Backend::print() {
  std::string text;
  llvm::raw_string_ostream(text) << module_;
  return text;
}

std::string Backend::emit(llvm::CodeGenFileType kind) {
  llvm::SmallString<0> output;
  llvm::raw_svector_ostream stream(output);
  std::unique_ptr<llvm::legacy::PassManager> passes = machine_.getTargetTriple().isNVPTX()
                                                          ? std::make_unique<PtxPasses>(effort_, module_)
                                                          : std::make_unique<llvm::legacy::PassManager>();
  if (machine_.addPassesToEmitFile(*passes, stream, nullptr, kind))
    fail(ErrorKind::Internal, "internal error: LLVM cannot emit for this target");
  llvm::legacy::PassManager* const running = passes.release();  // Left alone if LLVM gives up.
  running->run(module_);
  passes.reset(running);
  passes.reset();
  if (!errors_.empty()) fail(ErrorKind::Compile, "code cannot be generated: {}", errors_);
  return std::string(output);
}

}  // namespace kukri::codegen
