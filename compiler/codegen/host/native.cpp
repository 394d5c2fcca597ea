#include "compiler/codegen/native.hpp"

#include <llvm/TargetParser/Host.h>
#include <llvm/TargetParser/SubtargetFeature.h>

#include "compiler/codegen/backend.hpp"
#include "compiler/codegen/functions.hpp"
#include "compiler/codegen/host/long_functions.hpp"
#include "compiler/codegen/host/regions.hpp"
#include "compiler/ir/graph.hpp"
#include "compiler/values/foreign.hpp"

namespace kukri::codegen {
namespace {

const TargetDescription& this_machine() {
  static const auto* const description = [] {
    llvm::SubtargetFeatures features;
    for (const auto& feature : llvm::sys::getHostCPUFeatures()) features.AddFeature(feature.first(), feature.second);
    return new TargetDescription{llvm::sys::getProcessTriple(), llvm::sys::getHostCPUName().str(),
                                 features.getString()};
  }();
  return *description;
}

constexpr const char* kRegionPrefix = "kukri_region_";

}  // namespace

std::vector<llvm::Function*> emit_regions(llvm::Module& module, const Entry& kernel, const std::string& prefix) {
  const std::unique_ptr<Machine> cpu = make_cpu(module, kernel);
  Lines lines(module, Lines::Kind::None);
  const std::vector<llvm::Function*> functions = emit_functions(kernel.program, module, *cpu, lines);
  std::vector<llvm::Function*> regions;
  for (const ir::Region& region : kernel.program.regions) {
    const std::string symbol = prefix + std::to_string(regions.size());
    const ir::Function& source = kernel.program.functions[region.function];
    std::vector<rt::cpu::Slot> common;
    for (const ir::ValueId parameter : source.parameters()) {
      if (source[parameter].slot().size != 0) common.push_back(source[parameter].slot());
    }
    emit_thread_loop(symbol, *functions[region.function], *cpu, kernel.pointers, common);
    regions.push_back(module.getFunction(symbol));
  }
  if (kernel.options.optimize) cut_long_functions(module);
  return regions;
}

void require_runs_on_cpu(const Entry& kernel) {
  for (const std::size_t index : callees_first(kernel.program)) {
    for_each_instruction(kernel.program.functions[index], [&](ir::ValueId, const ir::Instruction& instruction) {
      if (instruction.op == ir::Op::Assembly) {
        Diagnostic(Code::Target, instruction.span, "the CPU target cannot run inline PTX")
            .help("run this kernel on a GPU, or write the operation in the kernel language")
            .raise();
      }
      if (instruction.op != ir::Op::Foreign) return;
      Diagnostic(Code::Target, instruction.span, "'{}' is linked GPU code, which the CPU target cannot run",
                 kernel.program.foreign[instruction.foreign()]->symbol)
          .help("run this kernel on a GPU, or write the function in Python")
          .raise();
    });
  }
}

std::string native_processor() {
  const auto& [triple, processor, features] = this_machine();
  return fmt::format("{} {} {}", triple, processor, features);
}

std::string compile_native(const Entry& kernel) {
  require_runs_on_cpu(kernel);
  return Backend::run(this_machine(), kernel.options.optimize ? Effort::Full : Effort::None, [&](Backend& backend) {
    emit_regions(backend.module(), kernel, kRegionPrefix);
    if (kernel.options.optimize) offer_vector_math(backend.module());
    backend.optimize();
    return backend.emit(llvm::CodeGenFileType::ObjectFile);
  });
}

std::vector<rt::cpu::Region> regions_of(const Entry& kernel) {
  std::vector<rt::cpu::Region> regions;
  for (const ir::Region& region : kernel.program.regions)
    regions.push_back({nullptr, region.wait, fmt::format("{}:{}", region.span.file->path(), region.span.line())});
  return regions;
}

NativeKernel load_native(const Entry& kernel, const std::string& object) {
  std::vector<rt::cpu::Region> regions = regions_of(kernel);
  std::vector<std::string> symbols;
  for (std::size_t i = 0; i < regions.size(); ++i) symbols.push_back(kRegionPrefix + std::to_string(i));
  const LoadedObject loaded = load_object(object, symbols);
  for (std::size_t i = 0; i < regions.size(); ++i)
    regions[i].run = reinterpret_cast<decltype(rt::cpu::Region::run)>(loaded.addresses[i]);
  return {std::move(regions), loaded.code};
}

}  // namespace kukri::codegen
