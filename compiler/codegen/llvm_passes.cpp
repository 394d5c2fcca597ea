#include <llvm/Passes/PassBuilder.h>

#include "compiler/codegen/backend.hpp"

namespace kukri::codegen {

void run_llvm_passes(llvm::Module& module, llvm::TargetMachine& machine) {
  llvm::LoopAnalysisManager loops;
  llvm::FunctionAnalysisManager functions;
  llvm::CGSCCAnalysisManager components;
  llvm::ModuleAnalysisManager modules;
  llvm::PipelineTuningOptions tuning;
  tuning.LoopVectorization = tuning.SLPVectorization = tuning.LoopInterleaving = !machine.getTargetTriple().isNVPTX();
  llvm::PassBuilder builder(&machine, tuning);
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(components);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, components, modules);
  const bool optimize = machine.getOptLevel() != llvm::CodeGenOptLevel::None;
  builder.buildPerModuleDefaultPipeline(optimize ? llvm::OptimizationLevel::O3 : llvm::OptimizationLevel::O0)
      .run(module, modules);
}

}  // namespace kukri::codegen
