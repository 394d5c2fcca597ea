// Many of LLVM's passes take time that grows with the square of a function's length, so a long one is cut into pieces.
#pragma once

#include <llvm/IR/Module.h>

namespace kukri::codegen {

/// Moves parts of each long function into functions that are never inlined. A short loop is not cut.
void cut_long_functions(llvm::Module& module);

}  // namespace kukri::codegen
