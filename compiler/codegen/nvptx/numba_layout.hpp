// Numba's layout of values, which other programs pack by hand: an array is a struct of two unused pointers, its
// size, its item size, its address, its extents and its strides.
#pragma once

#include "compiler/codegen/machine.hpp"
#include "runtime/types/type.hpp"

namespace kukri::codegen {

llvm::Type* numba_type(llvm::LLVMContext& context, Type type);
/// Appends the parts of a value in that layout.
void from_numba(Builder& b, Type type, llvm::Value* value, std::vector<llvm::Value*>& parts);
/// Takes the type's parts from the front of `parts`.
llvm::Value* to_numba(Builder& b, Type type, Operands& parts);

/// Appends the scalars in an aggregate, in order.
void flatten(llvm::Type* type, std::vector<llvm::Type*>& leaves);
/// Builds an aggregate of those at the front of `leaves`.
llvm::Value* unflatten(Builder& b, llvm::Type* type, Operands& leaves);

}  // namespace kukri::codegen
