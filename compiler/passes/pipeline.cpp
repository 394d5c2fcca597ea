// The order of the passes.
#include "compiler/passes/pipeline.hpp"

#include <algorithm>

#include "compiler/ir/edit.hpp"
#include "compiler/ir/graph.hpp"
#include "compiler/passes/cpu/sanitize.hpp"
#include "compiler/passes/passes.hpp"
#include "compiler/passes/runner.hpp"

namespace kukri::passes {
namespace {

using ir::Function;
using ir::Program;

/// A short path doubles the code, and the time that it takes to compile.
constexpr std::size_t kLargestWithShortPath = 3000;

/// A copy of one of the program's functions, on its way to being as fast as some assumptions let it be.
class Version {
 public:
  Version(const Runner& runner, std::size_t number, const Assumptions& assumptions)
      : function(runner.program().functions[number]), runner_(&runner), number_(number), assumptions_(assumptions) {}

  void fold() {
    // The first round learns which way each `range` counts, and the second what follows from that.
    for (int round = 0; round < 2; ++round) {
      run("share_common_values", share_common_values);
      run("fold_by_ranges", [&](Function& each) { fold_by_ranges(each, assumptions_); });
      run("simplify", simplify);
    }
  }

  /// For the entry.
  void step(const Variant& variant) {
    if (variant.stepping == Stepping::None) return;
    const Program& program = runner_->program();
    const analysis::Threads threads{.is_kernel = variant.is_kernel && !ir::calls_itself(program, program.entry),
                                    .block = variant.facts.block,
                                    .disjoint = variant.facts.has(rt::Facts::kDisjoint)};
    run("share_common_values", share_common_values);
    run("keep_warps_in_step", [&](Function& each) {
      lanes_meet = keep_warps_in_step(program, each, assumptions_, threads, variant.stepping);
    });
    if (lanes_meet && variant.has_gpu_passes)
      run("give_steps_masks", [&](Function& each) { give_steps_masks(program, each, threads.is_kernel); });
  }

  void lower() {
    run("flatten_elements", flatten_elements);
    run("narrow_integers", [&](Function& each) { narrow_integers(each, assumptions_); });
    run("share_common_values", share_common_values);
    run("simplify", simplify);
  }

  Function function;
  bool lanes_meet = false;

 private:
  void run(std::string_view name, const std::function<void(Function&)>& pass) {
    runner_->run_on(function, number_, name, pass);
  }

  const Runner* runner_;
  std::size_t number_;
  Assumptions assumptions_;
};

Version optimized_entry(const Runner& runner, const Assumptions& assumptions, const Variant& variant) {
  Version entry(runner, runner.program().entry, assumptions);
  entry.fold();
  entry.step(variant);
  entry.lower();
  return entry;
}

void optimize_callees(const Runner& runner, Assumptions assumptions) {
  assumptions.parameters.clear();
  Program& program = runner.program();
  for (const std::size_t number : ir::callees_first(program)) {
    if (number == program.entry) continue;
    Version callee(runner, number, assumptions);
    callee.fold();
    callee.lower();
    program.functions[number] = std::move(callee.function);
  }
}

Variant keeping_apart(Variant variant) {
  variant.stepping = Stepping::None;
  return variant;
}

void install(const Runner& runner, Version entry, const Assumptions& assumptions) {
  runner.program().functions[runner.program().entry] = std::move(entry.function);
  optimize_callees(runner, assumptions);
}

/// `entry` is for any launch that has the variant's facts. Other versions start again from the entry as it was.
void finish_for_gpu(const Runner& runner, Version entry, const Assumptions& assumptions, const Variant& variant,
                    Optimized& result) {
  Program& program = runner.program();
  const rt::Facts& facts = variant.facts;
  const bool recurses = ir::calls_itself(program, program.entry);
  std::optional<Version> interior;
  if (!recurses && !entry.lanes_meet && facts.grid && (*facts.grid)[0] > 1) {
    Assumptions inner = assumptions;
    --inner.specials[special_code(ir::Special::Block)].high;
    interior = optimized_entry(runner, inner, keeping_apart(variant));
  }
  const rt::WordLayout layout(variant.signature);
  const bool is_small = program.functions[program.entry].values.size() <= kLargestWithShortPath;
  const std::optional<rt::Facts> testable =
      !recurses && is_small && facts == rt::Facts() ? testable_facts(layout) : std::nullopt;
  std::optional<Version> short_path;
  if (testable) short_path = optimized_entry(runner, assumptions_from(program, variant.signature, *testable), variant);

  install(runner, std::move(entry), assumptions);
  if (short_path) {
    runner.run("add_short_path",
               [&](Program& all) { add_short_path(all, std::move(short_path->function), layout, *testable); });
  }
  if (interior) {
    runner.run("merge_threads", [&](Program& all) {
      result.merged_threads = merge_threads(all, interior->function, facts, variant.target);
    });
  }
  runner.run("pair_sines_with_cosines", pair_sines_with_cosines);
  // The CPU can wait only in the entry.
  const auto waits = [](const ir::Instruction& each) { return each.op == ir::Op::Wait; };
  if (variant.target == Target::Cpu && ir::functions_reaching(program, waits)[program.entry])
    runner.run("inline_calls", inline_calls);
}

void finish_for_cpu(const Runner& runner, Version entry, Assumptions assumptions, const Variant& variant,
                    Optimized& result) {
  const std::optional<int> inner_axis =
      entry.lanes_meet ? std::nullopt : forget_blocks(runner.program(), variant.facts, assumptions);
  if (!inner_axis) return install(runner, std::move(entry), assumptions);
  install(runner, optimized_entry(runner, assumptions, keeping_apart(variant)), assumptions);
  runner.run("loop_over_strip", [&](Program& program) { loop_over_strip(program, *inner_axis); });
  result.inner_axis = *inner_axis;
  result.launched_block = variant.facts.block.value_or(rt::Extents());
}

}  // namespace

void run_pipeline(Program& program) {
  const Runner runner(program);
  runner.run("checking", [](Program&) {});
  runner.run_on_each("simplify", simplify);
  runner.run_on_each("fuse_multiply_add", fuse_multiply_add);
  runner.run("mark_spin_loops", mark_spin_loops);
  runner.run("inline_calls", inline_calls);
  runner.run_on_each("simplify", simplify);
  runner.run("mark_polls", mark_polls);
}

void drop_debugging(Program& program) {
  const auto has_variables = [](const Function& each) { return !each.variables.empty(); };
  if (std::ranges::none_of(program.functions, has_variables)) return;
  const Runner runner(program);
  runner.run_on_each("forget_variables", ir::forget_variables);
  runner.run("inline_calls", inline_calls);
  runner.run_on_each("simplify", simplify);
}

Optimized optimize(Program& program, const Variant& variant) {
  const Runner runner(program);
  Optimized result{pointer_facts(program, variant.signature, variant.facts)};
  Assumptions assumptions = assumptions_from(program, variant.signature, variant.facts);
  if (ir::calls_itself(program, program.entry)) assumptions.parameters.clear();
  Version entry = optimized_entry(runner, assumptions, variant);
  if (entry.lanes_meet) {
    // LLVM would carry the values of an array that nothing else reaches across a Step.
    for (PointerFacts& pointer : result.pointers) pointer.unaliased = pointer.read_only;
  }
  if (!variant.may_regroup) {
    install(runner, std::move(entry), assumptions);
  } else if (variant.has_gpu_passes) {
    finish_for_gpu(runner, std::move(entry), assumptions, variant, result);
  } else {
    finish_for_cpu(runner, std::move(entry), assumptions, variant, result);
  }
  return result;
}

void lower_plainly(Program& program, const Variant& variant) {
  const Runner runner(program);
  // Code for a debugger is left as it is written, by ptxas too.
  if (program.functions[program.entry].variables.empty()) {
    Version entry(runner, program.entry, Assumptions());
    entry.step(variant);
    program.functions[program.entry] = std::move(entry.function);
  }
  runner.run_on_each("flatten_elements", flatten_elements);
}

void prepare_for_cpu(Program& program, bool sanitize, std::span<const PointerFacts> pointers) {
  const Runner runner(program);
  runner.run("limit_recursion", limit_recursion);
  if (sanitize) runner.run("call_sanitizer", [&](Program& all) { call_sanitizer(all, pointers); });
  runner.run("cut_regions", cut_regions);
}

}  // namespace kukri::passes
