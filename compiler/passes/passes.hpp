// The passes over the IR. Each is a file of its own; pipeline.cpp gives their order.
#pragma once

#include "compiler/ir/ir.hpp"

namespace kukri::passes {

/// Takes a checked program to the form that code is generated from, verifying it after each pass.
void run_pipeline(ir::Program& program);
/// What a kernel for the CPU goes through after that.
void prepare_for_cpu(ir::Program& program);

/// Folds constants and branches on them, and drops unreachable blocks and unused values.
void simplify(ir::Function& function);

/// Turns a product whose one use is a sum into an Fma. It runs before inlining, so that no later choice changes bits.
void fuse_multiply_add(ir::Function& function);

/// Puts a Wait::Yield on the back edge of each loop that may be waiting for another thread.
void mark_spin_loops(ir::Program& program);

/// Inlines what is small or called once, and what must be: functions that wait, or give out their local arrays.
void inline_calls(ir::Program& program);

/// Cuts a CPU kernel into regions at its waits.
void cut_regions(ir::Program& program);

}  // namespace kukri::passes
