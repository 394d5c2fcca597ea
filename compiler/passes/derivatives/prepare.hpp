// Brings a function into the form in which it is differentiated.
#pragma once

#include "compiler/ir/ir.hpp"

namespace kukri::passes::derivatives {

/// Inlines every call but those of recursions and of collectives.
void flatten_calls(const ir::Program& program, ir::Function& function);

/// Turns each local array that is small, and is only loaded from and stored to, into values.
void promote_cells(ir::Function& function);

/// Afterwards a branch leads only to blocks that nothing else does. A loop has one block that jumps into it and one
/// that jumps back, and a block that only raises or returns is not shared.
void straighten(ir::Function& function);

}  // namespace kukri::passes::derivatives
