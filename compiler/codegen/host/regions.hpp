// The CPU's code for a kernel, as functions of an LLVM module.
#pragma once

#include "compiler/codegen/host/cpu.hpp"

namespace kukri::codegen {

/// Gives each region's `run`. Their symbols are `prefix` and a number.
std::vector<llvm::Function*> emit_regions(llvm::Module& module, const Entry& kernel, const std::string& prefix);

}  // namespace kukri::codegen
