// The instructions that mean the same on every target.
#pragma once

#include "compiler/codegen/machine.hpp"

namespace kukri::codegen {

/// Arithmetic, comparisons and conversions.
llvm::Value* lower_arithmetic(Builder& b, const ir::Instruction& instruction, Operands operands);

// narrow_floats.cpp
/// An Fma of 16-bit floats, rounded once, for a target that has none.
llvm::Value* narrow_fma(Builder& b, Operands operands);
/// Gives the same bits on every target.
llvm::Value* integer_to_float(Builder& b, llvm::Value* x, llvm::Type* to, bool is_signed);

/// Local, Offset, loads, stores, copies and atomics.
llvm::Value* lower_memory(Builder& b, const ir::Instruction& instruction, Operands operands, llvm::SyncScope::ID scope);

}  // namespace kukri::codegen
