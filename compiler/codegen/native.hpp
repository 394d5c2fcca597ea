// Native code as object files: for this process, where the cache can keep them, and for a program to link.
#pragma once

#include "compiler/codegen/codegen.hpp"

namespace kukri::codegen {

/// Names the processor, with its features, that compile_native() compiles for.
std::string native_processor();
/// The object file of a kernel that has been cut into regions.
std::string compile_native(const Entry& kernel);

struct NativeKernel {
  std::vector<rt::cpu::Region> regions;
  std::shared_ptr<const void> code;  ///< The code is unloaded with its last copy.
};
NativeKernel load_native(const Entry& kernel, const std::string& object);
/// The kernel's regions, without their addresses.
std::vector<rt::cpu::Region> regions_of(const Entry& kernel);

/// Throws CompileError if the kernel does what only a GPU can.
void require_runs_on_cpu(const Entry& kernel);

/// An object file whose one symbol is a kukri_library, with portable code for these kernels.
std::string compile_library(const std::string& symbol, std::string_view description, std::span<const Entry> kernels);

}  // namespace kukri::codegen
