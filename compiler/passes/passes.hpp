// The passes over the IR. Each is a file of its own; pipeline.cpp gives their order.
#pragma once

#include "compiler/passes/facts.hpp"

namespace kukri::passes {

/// Takes a checked program to the form that code is generated from, verifying it after each pass.
void run_pipeline(ir::Program& program);
/// Then makes it faster, for launches that have these facts. Returns how many threads each now stands for.
int optimize(ir::Program& program, std::span<const Type> signature, const rt::Facts& facts, Target target);
/// What a kernel for the CPU goes through after that.
void prepare_for_cpu(ir::Program& program);

/// Folds constants and branches on them, and drops unreachable blocks and unused values.
void simplify(ir::Function& function);

/// Uses one value for pure instructions that repeat one that dominates them.
void share_common_values(ir::Function& function);

/// Turns a product whose one use is a sum into an Fma. It runs before inlining, so that no later choice changes bits.
void fuse_multiply_add(ir::Function& function);

/// Puts a Wait::Yield on the back edge of each loop that may be waiting for another thread.
void mark_spin_loops(ir::Program& program);

/// Inlines what is small or called once, and what must be: functions that wait, or give out their local arrays.
void inline_calls(ir::Program& program);

/// Gives each thread of a streaming kernel the work of its neighbours, and returns how many; 1 if it is no such kernel.
/// `interior` is the entry as it is for every block but the last along x.
int merge_threads(ir::Program& program, const ir::Function& interior, const rt::Facts& facts);

/// Cuts a CPU kernel into regions at its waits.
void cut_regions(ir::Program& program);

}  // namespace kukri::passes
