#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Transforms/Scalar/InferAddressSpaces.h>
#include <llvm/Transforms/Utils/LoopUtils.h>

#include "compiler/codegen/backend.hpp"

namespace kukri::codegen {
namespace {

/// A GPU hides a load's latency only behind other loads, so a short loop that loads is unrolled even where its trip
/// count takes a division, as a grid-stride loop's does. LLVM does that only when asked.
struct AskForUnrolling : llvm::PassInfoMixin<AskForUnrolling> {
  static constexpr unsigned kLongestLoop = 48;
  static constexpr unsigned kCopies = 4;

  static bool gains(const llvm::Loop& loop, llvm::ScalarEvolution& evolution) {
    unsigned length = 0;
    bool loads = false;
    for (const llvm::BasicBlock* block : loop.blocks()) {
      for (const llvm::Instruction& each : *block) {
        const auto* const call = llvm::dyn_cast<llvm::CallBase>(&each);
        if (each.isVolatile() || (call != nullptr && call->isConvergent())) return false;
        loads = loads || llvm::isa<llvm::LoadInst>(each);
        ++length;
      }
    }
    return loads && length <= kLongestLoop && evolution.hasLoopInvariantBackedgeTakenCount(&loop) &&
           evolution.getSmallConstantTripCount(&loop) == 0;
  }

  static llvm::PreservedAnalyses run(llvm::Function& function, llvm::FunctionAnalysisManager& analyses) {
    for (llvm::Loop* const loop : analyses.getResult<llvm::LoopAnalysis>(function).getLoopsInPreorder()) {
      if (loop->isInnermost() && gains(*loop, analyses.getResult<llvm::ScalarEvolutionAnalysis>(function))) {
        llvm::addStringMetadataToLoop(loop, "llvm.loop.unroll.count", kCopies);
      }
    }
    return llvm::PreservedAnalyses::all();
  }
};

}  // namespace

void run_llvm_passes(llvm::Module& module, llvm::TargetMachine& machine) {
  llvm::LoopAnalysisManager loops;
  llvm::FunctionAnalysisManager functions;
  llvm::CGSCCAnalysisManager components;
  llvm::ModuleAnalysisManager modules;
  const bool for_gpu = machine.getTargetTriple().isNVPTX();
  llvm::PipelineTuningOptions tuning;
  tuning.LoopVectorization = tuning.SLPVectorization = tuning.LoopInterleaving = !for_gpu;
  llvm::PassBuilder builder(&machine, tuning);
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(components);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, components, modules);
  const bool optimize = machine.getOptLevel() != llvm::CodeGenOptLevel::None;
  if (for_gpu && optimize) {
    // Early, since what is known of a pointer's alignment does not pass through a cast to the generic space.
    builder.registerCGSCCOptimizerLateEPCallback([](llvm::CGSCCPassManager& passes, llvm::OptimizationLevel) {
      passes.addPass(llvm::createCGSCCToFunctionPassAdaptor(llvm::InferAddressSpacesPass()));
    });
    builder.registerVectorizerStartEPCallback(
        [](llvm::FunctionPassManager& passes, llvm::OptimizationLevel) { passes.addPass(AskForUnrolling()); });
  }
  builder.buildPerModuleDefaultPipeline(optimize ? llvm::OptimizationLevel::O3 : llvm::OptimizationLevel::O0)
      .run(module, modules);
}

}  // namespace kukri::codegen
