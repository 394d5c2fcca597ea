#include <algorithm>

#include "compiler/ir/edit.hpp"
#include "compiler/ir/graph.hpp"
#include "compiler/passes/passes.hpp"
#include "compiler/passes/sanitize.hpp"

namespace kukri::passes {
namespace {

/// A short path doubles the code, and the time that it takes to compile.
constexpr std::size_t kLargestWithShortPath = 3000;

void run(ir::Program& program, std::string_view name, void (*pass)(ir::Program&)) {
  pass(program);
  ir::verify(program, name);
}

void run(ir::Program& program, std::string_view name, void (*pass)(ir::Function&)) {
  for (const std::size_t function : ir::callees_first(program)) pass(program.functions[function]);
  ir::verify(program, name);
}

void fold(ir::Function& function, const Assumptions& assumptions) {
  // The first round learns which way each `range` counts, and the second what follows from that.
  for (int round = 0; round < 2; ++round) {
    share_common_values(function);
    fold_by_ranges(function, assumptions);
    simplify(function);
  }
}

void narrow(ir::Function& function, const Assumptions& assumptions) {
  flatten_elements(function);
  narrow_integers(function, assumptions);
  share_common_values(function);
  simplify(function);
}

/// Returns whether its lanes may meet.
bool step_entry(const ir::Program& program, ir::Function& entry, const Assumptions& assumptions,
                const Variant& variant) {
  if (variant.stepping == Stepping::None) return false;
  share_common_values(entry);
  const analysis::Threads threads{.is_kernel = variant.is_kernel && !ir::calls_itself(program, program.entry),
                                  .block = variant.facts.block,
                                  .disjoint = variant.facts.has(rt::Facts::kDisjoint)};
  return keep_warps_in_step(program, entry, assumptions, threads, variant.stepping);
}

/// A copy of the entry, as fast as these assumptions let it be.
struct Entry {
  Entry(const ir::Program& program, const Assumptions& assumptions, const Variant& variant)
      : function(program.functions[program.entry]) {
    fold(function, assumptions);
    lanes_meet = step_entry(program, function, assumptions, variant);
    narrow(function, assumptions);
  }

  ir::Function function;
  bool lanes_meet = false;
};

}  // namespace

void run_pipeline(ir::Program& program) {
  ir::verify(program, "checking");
  run(program, "simplifying", simplify);
  run(program, "fusing", fuse_multiply_add);
  run(program, "marking spin loops", mark_spin_loops);
  run(program, "inlining", inline_calls);
  run(program, "simplifying again", simplify);
  run(program, "marking polls", mark_polls);
}

void drop_debugging(ir::Program& program) {
  const auto has_variables = [](const ir::Function& each) { return !each.variables.empty(); };
  if (std::ranges::none_of(program.functions, has_variables)) return;
  run(program, "forgetting variables", ir::forget_variables);
  run(program, "inlining", inline_calls);
  run(program, "simplifying", simplify);
}

Optimized optimize(ir::Program& program, const Variant& variant) {
  const rt::Facts& facts = variant.facts;
  Optimized result{pointer_facts(program, variant.signature, facts)};
  Assumptions assumptions = assumptions_from(program, variant.signature, facts);
  const bool recurses = ir::calls_itself(program, program.entry);
  if (recurses) assumptions.parameters.clear();
  Entry entry(program, assumptions, variant);

  // What follows starts again from the entry as it was, with other assumptions.
  const bool is_gpu_kernel = variant.may_regroup && variant.target == Target::Cuda;
  Variant apart = variant;
  apart.stepping = Stepping::None;
  const bool may_tile = variant.may_regroup && variant.target == Target::Cpu && !entry.lanes_meet;
  const std::optional<int> row_axis = may_tile ? forget_blocks(program, facts, assumptions) : std::nullopt;
  if (row_axis) entry = Entry(program, assumptions, apart);
  std::optional<Entry> interior;
  if (is_gpu_kernel && !recurses && !entry.lanes_meet && facts.grid && (*facts.grid)[0] > 1) {
    Assumptions inner = assumptions;
    --inner.specials[special_code(ir::Special::Block)].high;
    interior.emplace(program, inner, apart);
  }
  const rt::WordLayout layout(variant.signature);
  const bool is_small = program.functions[program.entry].values.size() <= kLargestWithShortPath;
  const std::optional<rt::Facts> testable =
      is_gpu_kernel && !recurses && is_small && facts == rt::Facts() ? testable_facts(layout) : std::nullopt;
  std::optional<Entry> short_path;
  if (testable) short_path.emplace(program, assumptions_from(program, variant.signature, *testable), variant);

  // LLVM would carry the values of an array that nothing else reaches across a Step.
  for (PointerFacts& pointer : entry.lanes_meet ? std::span(result.pointers) : std::span<PointerFacts>())
    pointer.unaliased = pointer.read_only;
  program.functions[program.entry] = std::move(entry.function);
  assumptions.parameters.clear();
  std::vector<std::size_t> callees = ir::callees_first(program);
  std::erase(callees, program.entry);
  for (const std::size_t function : callees) {
    fold(program.functions[function], assumptions);
    narrow(program.functions[function], assumptions);
  }
  if (short_path) add_short_path(program, std::move(short_path->function), layout, *testable);
  if (interior) result.merged_threads = merge_threads(program, interior->function, facts);
  if (row_axis) {
    loop_over_tile(program, *row_axis);
    result.row_axis = *row_axis;
    result.tiled_block = facts.block.value_or(rt::Extents());
  }
  if (is_gpu_kernel) pair_sines_with_cosines(program);
  ir::verify(program, "optimising");
  return result;
}

void lower_plainly(ir::Program& program, const Variant& variant) {
  ir::Function& entry = program.functions[program.entry];
  // Code for a debugger is left as it is written, by ptxas too.
  if (entry.variables.empty()) step_entry(program, entry, Assumptions(), variant);
  run(program, "flattening", flatten_elements);
}

void prepare_for_cpu(ir::Program& program, bool sanitize, std::span<const PointerFacts> pointers) {
  run(program, "limiting recursion", limit_recursion);
  if (sanitize) call_sanitizer(program, pointers);
  run(program, "cutting regions", cut_regions);
}

}  // namespace kukri::passes
