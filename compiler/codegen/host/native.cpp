#include <llvm/TargetParser/Host.h>
#include <llvm/TargetParser/SubtargetFeature.h>

#include "compiler/codegen/backend.hpp"
#include "compiler/codegen/functions.hpp"
#include "compiler/codegen/host/cpu.hpp"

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

std::string region_symbol(std::size_t number) { return fmt::format("kukri_region_{}", number); }

std::string compile(const Entry& kernel, const std::function<std::string(Backend&)>& finish) {
  return Backend::run(this_machine(), kernel.options.optimize, [&](Backend& backend) {
    const std::unique_ptr<Machine> cpu = make_cpu(backend.module(), kernel);
    Lines lines(backend.module(), false);
    const std::vector<llvm::Function*> functions = emit_functions(kernel.program, backend.module(), *cpu, lines);
    for (std::size_t i = 0; i < kernel.program.regions.size(); ++i)
      emit_thread_loop(region_symbol(i), *functions[kernel.program.regions[i].function], *cpu, kernel.pointers);
    backend.optimize();
    return finish(backend);
  });
}

}  // namespace

NativeKernel generate_native(const Entry& kernel) {
  const std::vector<ir::Region>& regions = kernel.program.regions;
  std::vector<std::string> symbols;
  for (std::size_t i = 0; i < regions.size(); ++i) symbols.push_back(region_symbol(i));
  const LoadedObject loaded = load_object(
      compile(kernel, [](Backend& backend) { return backend.emit(llvm::CodeGenFileType::ObjectFile); }), symbols);
  NativeKernel native{{}, loaded.code};
  for (std::size_t i = 0; i < regions.size(); ++i) {
    native.regions.push_back({reinterpret_cast<decltype(rt::cpu::Region::run)>(loaded.addresses[i]), regions[i].wait,
                              fmt::format("{}:{}", regions[i].span.file->path(), regions[i].span.line())});
  }
  return native;
}

std::string print_native(const Entry& kernel, Stage stage) {
  return compile(kernel, [stage](Backend& backend) {
    return stage == Stage::Llvm ? backend.print() : backend.emit(llvm::CodeGenFileType::AssemblyFile);
  });
}

}  // namespace kukri::codegen
