// The stages that a program goes through between the checker and the code generator.
#pragma once

#include "compiler/ir/ir.hpp"
#include "compiler/passes/pointer_facts.hpp"
#include "runtime/launch/facts.hpp"

namespace kukri::passes {

/// Takes a checked program to the form that code is generated from, verifying it after each pass.
void run_pipeline(ir::Program& program, bool is_kernel);
/// Takes out what only a debugger needs, and inlines what that had kept apart.
void drop_debugging(ir::Program& program);

/// Who runs a warp, which decides the accesses that need a Wait::Step between them.
enum class Stepping : std::uint8_t {
  None,  ///< Its lanes are known to keep apart.
  Gpu,
  /// With no facts, any two arguments may overlap. A GPU's compilers keep the order of their accesses for that reason,
  /// and a Step between all of them would be dear.
  GeneralGpu,
  GpuOnCpu,  ///< As for a GPU, but relying on nothing that only its hardware does.
  Cpu,
  Sanitizer,  ///< On the CPU. It reports lanes that meet, unless one of them makes an atomic operation.
};

/// What code is being made for.
struct Variant {
  Target target;
  /// True for a GPU. It may be for the CPU too, so that those passes can be tested where there is none.
  bool has_gpu_passes;
  std::span<const Type> signature;
  const rt::Facts& facts;
  bool is_kernel;
  bool may_regroup;  ///< Its threads may be run in other groups than the launch's.
  bool has_launch_bounds;
  Stepping stepping;
  std::string_view architecture;  ///< A GPU's, such as "sm_90a". Only tiles depend on it.
};
/// What the code generator may assume, and how the variant's threads differ from a launch's. See rt::KernelImage.
struct Optimized {
  std::vector<PointerFacts> pointers;
  rt::Tailoring tailoring;
  int inner_axis = -1;
  int resident_blocks = 0;  ///< If not 0, ptxas is to leave registers for this many regrouped blocks.
  int candidates = 1;
  std::vector<std::size_t> overwritten;
  std::string explanation;
};
/// Then makes it faster, for launches that have the variant's facts.
Optimized optimize(ir::Program& program, const Variant& variant);
/// Or does only what it takes to make it right.
void lower_plainly(ir::Program& program, const Variant& variant);
/// What a kernel for the CPU goes through after that.
void prepare_for_cpu(ir::Program& program, bool sanitize, std::span<const PointerFacts> pointers);

}  // namespace kukri::passes
