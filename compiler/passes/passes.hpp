// The passes over the IR. Each is a file of its own; pipeline.cpp gives their order.
#pragma once

#include "compiler/analysis/meetings.hpp"
#include "compiler/analysis/premises.hpp"
#include "compiler/passes/facts.hpp"
#include "compiler/passes/pipeline.hpp"

namespace kukri::passes {

/// Folds constants and branches on them, and drops unreachable blocks and unused values.
void simplify(ir::Function& function);

/// The last of those alone.
void drop_unused(ir::Function& function);

/// Uses one value for pure instructions that repeat one that dominates them.
void share_common_values(ir::Function& function);

/// Drops a store of the value that has just been loaded from the same place. It needs common values to be shared.
void drop_idle_stores(ir::Function& function);

/// Drops what the ranges decide: comparisons, wrapping of negative indices, saturation, the signs of a division.
void fold_by_ranges(ir::Function& function, const Assumptions& assumptions);
/// Those last three in turn, for a pass that has made a function of its own.
void fold_all(ir::Function& function, const Assumptions& assumptions);
/// Drops the index checks, wrapping and clamping that no thread needs, in the launches that have the premises. It adds
/// to those. Returns whether it has simplified an index, after which more may be proved.
bool prove_indices(ir::Function& function, const Assumptions& assumptions, analysis::Premises& premises);
/// Does in 32 bits the 64-bit arithmetic that fits them, and the addressing of short arrays. It needs flat addresses.
void narrow_integers(ir::Function& function, const Assumptions& assumptions);

/// Puts a Wait::Step between accesses in which two lanes of a warp may meet. Returns whether any may.
bool keep_warps_in_step(const ir::Program& program, ir::Function& function, const Assumptions& assumptions,
                        analysis::Threads threads, Stepping stepping);

/// For a GPU: turns each Step into a Wait::Warp for the lanes that come to it together.
void give_steps_masks(const ir::Program& program, ir::Function& function, bool is_kernel);

/// Gives each inner loop that checks indices a version that does not, and that runs unless one is negative or too
/// large. Lanes may take different versions, so they must not meet in memory.
void lift_checks(ir::Function& function, const Assumptions& assumptions);

/// Writes neighbouring addresses as constant offsets from one, and states how accesses are aligned. It needs flat
/// addresses.
void anchor_addresses(ir::Function& function, std::span<const PointerFacts> pointers);

/// Replaces each Element by arithmetic and an Offset.
void flatten_elements(ir::Function& function);

/// Turns a product whose one use is a sum into an Fma. It runs before inlining, so that no later choice changes bits.
void fuse_multiply_add(ir::Function& function);

/// Makes one function of those that call each other.
void merge_recursions(ir::Program& program);

/// Puts a Wait::Yield on the back edge of each loop that may be waiting for another thread.
void mark_spin_loops(ir::Program& program);
/// Marks the loads that such a loop waits on, and finds the loops that can only be waiting on plain ones.
void mark_polls(ir::Program& program);

/// Inlines each function without a branch whose products may be fused with its callers' sums.
void join_operators(ir::Program& program);

/// Inlines what is small, called once or shares memory with other threads, and what must be: functions that wait, or
/// give out their local arrays.
/// A function that keeps its variables for a debugger is inlined only if it must be, and then loses them.
void inline_calls(ir::Program& program);

/// The function, with the calls of those that are chosen inlined. None of those may lead to itself.
ir::Function with_calls_inlined(const ir::Program& program, const std::vector<bool>& chosen, ir::Function function);

/// Has inline_calls() take every call, unless the kernel would grow too large. Returns whether there is any.
bool ask_to_inline_all(ir::Program& program);

/// Makes the kernel test some facts and take `short_path`, which assumes them, if that saves enough to pay for the
/// test.
void add_short_path(ir::Program& program, ir::Function short_path, const rt::WordLayout& layout,
                    const rt::Facts& facts);

/// Takes an angle's sine and cosine from one call of libdevice, which reduces it once and gives the same bits.
void pair_sines_with_cosines(ir::Program& program);

/// If nothing in a CPU kernel can tell which block a thread is in, makes it one block as large as the grid, and gives
/// the axis along which its accesses are closest.
std::optional<int> forget_blocks(ir::Program& program, const rt::Facts& facts, Assumptions& assumptions);
/// Makes the entry of such a kernel run a strip of its threads, in rows along `axis`.
void loop_over_strip(ir::Program& program, int axis, const rt::Extents& block);

/// Makes a recursion that would overflow the stack raise RecursionError.
void limit_recursion(ir::Program& program);

/// Cuts a CPU kernel into regions at its waits.
void cut_regions(ir::Program& program);

}  // namespace kukri::passes
