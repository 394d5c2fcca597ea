// What a tailored variant takes from its sample, before any pass looks at it.
#pragma once

#include "compiler/analysis/premises.hpp"
#include "compiler/passes/facts.hpp"

namespace kukri::passes {

/// A made-up sample gets the launch that the kernel seems to expect. Any other is left as it is.
rt::Sample complete_sample(const ir::Program& program, const rt::WordLayout& layout, rt::Sample sample);

/// Takes short extents for constants, and the strides of neighbouring items too.
void assume_sizes(const rt::WordLayout& layout, analysis::Premises& premises, Assumptions& assumptions);

/// Where the sample passes one array as several arguments, makes the kernel use the first. Returns whether no written
/// array then overlaps another.
bool merge_same_arrays(ir::Function& kernel, const rt::WordLayout& layout, analysis::Premises& premises);

/// For a choice that was made because the sample is small: a much larger launch is to get a variant of its own.
void assume_no_larger(const ir::Function& kernel, analysis::Premises& premises);

/// Keeps the thread's and the block's indices from being folded to 0, which would hide how they make up an index.
Assumptions assume_any_grouping(Assumptions assumptions);

}  // namespace kukri::passes
