// Automatic differentiation. docs/architecture.md says how it works.
#pragma once

#include "compiler/ir/ir.hpp"

namespace kukri::passes::derivatives {

/// Replaces what ir/derivation.hpp describes by calls of new functions, or refuses. Products must have been fused, so
/// that a replay takes the branches that the original took.
void differentiate(ir::Program& program);

}  // namespace kukri::passes::derivatives
