// Indexing with arrays of integers, and storing through a mask, where their shapes are known at compile time.
#pragma once

#include "compiler/builtins/semantics/small.hpp"

namespace kukri::builtins {

/// Whether the index is an array with axes, or a tuple that holds one.
bool has_index_array(Type index);
/// What such an index picks, in a new small array.
Val gather(Context& c, const Val& array, const Val& index);
/// Stores through such an index, in order. The array is in memory or small.
void scatter(Context& c, const Val& array, const Val& index, const Val& value);

}  // namespace kukri::builtins
