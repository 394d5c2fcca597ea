// Calls of functions that are linked in later, in Numba's ABI or in C's.
#pragma once

#include "compiler/codegen/machine.hpp"

namespace kukri::codegen {

/// Lowers an Op::Foreign.
llvm::Value* call_foreign(Builder& b, const values::Foreign& callee, Operands operands);

}  // namespace kukri::codegen
