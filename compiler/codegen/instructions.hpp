// The instructions that mean the same on every target.
#pragma once

#include "compiler/codegen/machine.hpp"

namespace kukri::codegen {

/// Arithmetic, comparisons and conversions.
llvm::Value* lower_arithmetic(Builder& b, const ir::Instruction& instruction, Operands operands);

/// Local, Offset, loads, stores, copies and atomics.
llvm::Value* lower_memory(Builder& b, const ir::Instruction& instruction, Operands operands, llvm::SyncScope::ID scope);

}  // namespace kukri::codegen
