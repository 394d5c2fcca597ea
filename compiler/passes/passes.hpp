// The passes over the IR. Each is a file of its own; pipeline.cpp gives their order.
#pragma once

#include "compiler/analysis/meetings.hpp"
#include "compiler/passes/facts.hpp"

namespace kukri::passes {

/// Takes a checked program to the form that code is generated from, verifying it after each pass.
void run_pipeline(ir::Program& program);
/// Takes out what only a debugger needs, and inlines what that had kept apart.
void drop_debugging(ir::Program& program);

/// Who runs a warp, which decides the accesses that need a Wait::Step between them.
enum class Stepping : std::uint8_t {
  None,  ///< Its lanes are known to keep apart.
  Gpu,
  /// With no facts, any two arguments may overlap. A GPU's compilers keep the order of their accesses for that reason,
  /// and a Step between all of them would be dear.
  GeneralGpu,
  Cpu,
  Sanitizer,  ///< On the CPU. It reports lanes that meet, unless one of them makes an atomic operation.
};

/// What code is being made for.
struct Variant {
  Target target;
  std::span<const Type> signature;
  const rt::Facts& facts;
  bool is_kernel;
  bool may_regroup;  ///< Its threads may be run in other groups than the launch's.
  Stepping stepping;
};
/// What the code generator may assume, and how the variant's threads differ from a launch's. See rt::KernelImage.
struct Optimized {
  std::vector<PointerFacts> pointers;
  int merged_threads = 1;
  int row_axis = -1;
  rt::Extents tiled_block = {};
};
/// Then makes it faster, for launches that have the variant's facts.
Optimized optimize(ir::Program& program, const Variant& variant);
/// Or does only what it takes to make it right.
void lower_plainly(ir::Program& program, const Variant& variant);
/// What a kernel for the CPU goes through after that.
void prepare_for_cpu(ir::Program& program, bool sanitize, std::span<const PointerFacts> pointers);

/// Folds constants and branches on them, and drops unreachable blocks and unused values.
void simplify(ir::Function& function);

/// The last of those alone.
void drop_unused(ir::Function& function);

/// Uses one value for pure instructions that repeat one that dominates them.
void share_common_values(ir::Function& function);

/// Drops what the ranges decide: comparisons, wrapping of negative indices, saturation, the signs of a division.
void fold_by_ranges(ir::Function& function, const Assumptions& assumptions);
/// Does in 32 bits the 64-bit arithmetic that fits them, and the addressing of short arrays. It needs flat addresses.
void narrow_integers(ir::Function& function, const Assumptions& assumptions);

/// Puts a Wait::Step between accesses in which two lanes of a warp may meet. Returns whether any may.
bool keep_warps_in_step(const ir::Program& program, ir::Function& function, const Assumptions& assumptions,
                        analysis::Threads threads, Stepping stepping);

/// For a GPU: gives each Step the mask of the lanes that come to it together.
void give_steps_masks(ir::Function& function, bool is_kernel);

/// Replaces each Element by arithmetic and an Offset.
void flatten_elements(ir::Function& function);

/// Turns a product whose one use is a sum into an Fma. It runs before inlining, so that no later choice changes bits.
void fuse_multiply_add(ir::Function& function);

/// Puts a Wait::Yield on the back edge of each loop that may be waiting for another thread.
void mark_spin_loops(ir::Program& program);
/// Marks the loads that such a loop waits on, and finds the loops that can only be waiting on plain ones.
void mark_polls(ir::Program& program);

/// Inlines what is small, called once or shares memory with other threads, and what must be: functions that wait, or
/// give out their local arrays.
/// A function that keeps its variables for a debugger is inlined only if it must be, and then loses them.
void inline_calls(ir::Program& program);

/// Gives each thread of a streaming kernel the work of its neighbours, and returns how many; 1 if it is no such kernel.
/// `interior` is the entry as it is for every block but the last along x.
int merge_threads(ir::Program& program, const ir::Function& interior, const rt::Facts& facts);

/// The facts that a kernel can cheaply test for itself, if there are any.
std::optional<rt::Facts> testable_facts(const rt::WordLayout& layout);
/// Makes the kernel test those facts and take `short_path`, which assumes them, if that saves enough to pay for the
/// test.
void add_short_path(ir::Program& program, ir::Function short_path, const rt::WordLayout& layout,
                    const rt::Facts& facts);

/// Takes an angle's sine and cosine from one call of libdevice, which reduces it once and gives the same bits.
void pair_sines_with_cosines(ir::Program& program);

/// If nothing in a CPU kernel can tell which block a thread is in, makes it one block as large as the grid, and gives
/// the axis along which its accesses are closest.
std::optional<int> forget_blocks(ir::Program& program, const rt::Facts& facts, Assumptions& assumptions);
/// Makes the entry of such a kernel run a tile of its threads, in rows along `axis`.
void loop_over_tile(ir::Program& program, int axis);

/// Makes a recursion that would overflow the stack raise RecursionError.
void limit_recursion(ir::Program& program);

/// Cuts a CPU kernel into regions at its waits.
void cut_regions(ir::Program& program);

}  // namespace kukri::passes
