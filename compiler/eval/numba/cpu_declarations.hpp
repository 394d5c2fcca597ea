// Reads the signatures and `locals` that Numba's CPU decorators are given.
#pragma once

#include "compiler/eval/model.hpp"
#include "compiler/eval/python/library.hpp"

namespace kukri::eval {

/// `signatures` is None, one signature, or a list of them. Null if nothing is declared.
std::shared_ptr<const CpuDeclarations> cpu_declarations(const Value& signatures, const CallArguments& options);

}  // namespace kukri::eval
