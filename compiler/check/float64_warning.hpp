// Finds where a literal, a counter or an argument makes a kernel of narrower floats compute in float64, which most
// GPUs do 32 or 64 times more slowly.
#pragma once

#include "compiler/builtins/semantics/context.hpp"

namespace kukri::check {

/// Adds at most one warning. It has none for a program that loads, stores or asks for float64.
void warn_of_float64(builtins::Unit& unit);

}  // namespace kukri::check
