#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Transforms/Scalar/InferAddressSpaces.h>
#include <llvm/Transforms/Utils/LoopUtils.h>

#include "compiler/codegen/backend.hpp"
#include "compiler/codegen/functions.hpp"

namespace kukri::codegen {
namespace {

/// What matters of O3 for a GPU, each part once. It inlines first, so that nothing is optimised twice.
constexpr const char* kQuickPipeline =
    "always-inline,globaldce,function(sroa,early-cse,simplifycfg<switch-range-to-icmp>),"
    "cgscc(inline,function-attrs),globaldce,"
    "function("
    "infer-address-spaces,sroa,instcombine<no-verify-fixpoint>,correlated-propagation,simplifycfg<switch-range-to-icmp>"
    ","
    "reassociate,loop-mssa(loop-rotate,licm),loop(indvars,loop-deletion,loop-unroll-full),"
    "sroa,gvn,instcombine<no-verify-fixpoint>,dse,adce,loop-mssa(licm),"
    "simplifycfg<forward-switch-cond;switch-to-lookup;no-keep-loops;hoist-common-insts;sink-common-insts>,"
    "ask-for-unrolling,loop-unroll<O3>,sroa,infer-alignment,instcombine<no-verify-fixpoint>,div-rem-pairs,simplifycfg"
    "),globaldce";

constexpr const char* kNoRuntimeUnrolling = "llvm.loop.unroll.runtime.disable";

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
      if (loop->isInnermost() && !llvm::getBooleanLoopAttribute(loop, kNoRuntimeUnrolling) &&
          gains(*loop, analyses.getResult<llvm::ScalarEvolutionAnalysis>(function))) {
        llvm::addStringMetadataToLoop(loop, "llvm.loop.unroll.count", kCopies);
      }
    }
    return llvm::PreservedAnalyses::all();
  }
};

/// The loops of a path that is seldom taken are not worth copying, unless they can be unrolled whole.
struct KeepSeldomLoopsRolled : llvm::PassInfoMixin<KeepSeldomLoopsRolled> {
  static llvm::PreservedAnalyses run(llvm::Function& function, llvm::FunctionAnalysisManager& analyses) {
    if (function.hasFnAttribute(kSeldomCalled)) {
      for (llvm::Loop* const loop : analyses.getResult<llvm::LoopAnalysis>(function).getLoopsInPreorder())
        llvm::addStringMetadataToLoop(loop, kNoRuntimeUnrolling, 1);
    }
    return llvm::PreservedAnalyses::all();
  }
};

/// The SLP vectorizer takes seconds over a loop that carries a hundred values, and gains nothing there.
bool merges_many_values(const llvm::Module& module) {
  constexpr unsigned kMostPhis = 40;
  return llvm::any_of(module, [](const llvm::Function& function) {
    return llvm::any_of(function,
                        [](const llvm::BasicBlock& block) { return llvm::hasNItemsOrMore(block.phis(), kMostPhis); });
  });
}

llvm::ModulePassManager quick_pipeline(llvm::PassBuilder& builder) {
  builder.registerPipelineParsingCallback([](llvm::StringRef name, llvm::FunctionPassManager& passes, auto) {
    if (name != "ask-for-unrolling") return false;
    passes.addPass(AskForUnrolling());
    return true;
  });
  llvm::ModulePassManager passes;
  passes.addPass(llvm::createModuleToFunctionPassAdaptor(KeepSeldomLoopsRolled()));
  if (llvm::Error error = builder.parsePassPipeline(passes, kQuickPipeline)) llvm::report_fatal_error(std::move(error));
  return passes;
}

llvm::ModulePassManager full_pipeline(llvm::PassBuilder& builder, bool for_gpu) {
  if (for_gpu) {
    // Early, since what is known of a pointer's alignment does not pass through a cast to the generic space.
    builder.registerCGSCCOptimizerLateEPCallback([](llvm::CGSCCPassManager& passes, llvm::OptimizationLevel) {
      passes.addPass(llvm::createCGSCCToFunctionPassAdaptor(llvm::InferAddressSpacesPass()));
    });
    builder.registerVectorizerStartEPCallback(
        [](llvm::FunctionPassManager& passes, llvm::OptimizationLevel) { passes.addPass(AskForUnrolling()); });
  }
  return builder.buildPerModuleDefaultPipeline(llvm::OptimizationLevel::O3);
}

}  // namespace

void run_llvm_passes(llvm::Module& module, llvm::TargetMachine& machine, Effort effort) {
  llvm::LoopAnalysisManager loops;
  llvm::FunctionAnalysisManager functions;
  llvm::CGSCCAnalysisManager components;
  llvm::ModuleAnalysisManager modules;
  const bool for_gpu = machine.getTargetTriple().isNVPTX();
  llvm::PipelineTuningOptions tuning;
  tuning.LoopVectorization = tuning.LoopInterleaving = !for_gpu;
  tuning.SLPVectorization = !for_gpu && !merges_many_values(module);
  llvm::PassBuilder builder(&machine, tuning);
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(components);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, components, modules);
  llvm::ModulePassManager passes = effort == Effort::Quick ? quick_pipeline(builder)
                                   : effort == Effort::Full
                                       ? full_pipeline(builder, for_gpu)
                                       : builder.buildO0DefaultPipeline(llvm::OptimizationLevel::O0);
  passes.run(module, modules);
}

}  // namespace kukri::codegen
