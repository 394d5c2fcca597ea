// The order of the passes.
#include "compiler/passes/pipeline.hpp"

#include <algorithm>
#include <set>

#include "compiler/ir/edit.hpp"
#include "compiler/ir/graph.hpp"
#include "compiler/passes/cpu/sanitize.hpp"
#include "compiler/passes/derivatives/derivatives.hpp"
#include "compiler/passes/passes.hpp"
#include "compiler/passes/regroup/overwrites.hpp"
#include "compiler/passes/regroup/regroup.hpp"
#include "compiler/passes/runner.hpp"
#include "compiler/passes/sample.hpp"
#include "compiler/passes/tiles/tiles.hpp"
#include "compiler/source/stack.hpp"

namespace kukri::passes {
namespace {

using ir::Function;
using ir::Program;

/// A short path doubles the code, and the time that it takes to compile.
constexpr std::size_t kLargestWithShortPath = 3000;

std::vector<Span> checks_of(const Function& function) {
  std::vector<Span> spans;
  ir::for_each_instruction(function, [&](ir::ValueId, const ir::Instruction& each) {
    if (each.op == ir::Op::Check) spans.push_back(each.span);
  });
  return spans;
}

std::string explain_checks(const Program& program, bool had_any) {
  std::set<std::string> lines;
  std::string text;
  for (const std::size_t number : ir::callees_first(program)) {
    for (const Span span : checks_of(program.functions[number])) {
      const std::string line = regroup::explain({span, "this is checked as the kernel runs"});
      if (lines.insert(line).second) text += line;
    }
  }
  if (text.empty()) return had_any ? "Every index is checked before the launch, and none in the kernel.\n" : "";
  return "Some indices cannot be checked before the launch.\n" + text;
}

/// A copy of one of the program's functions, on its way to being as fast as some assumptions let it be.
class Version {
 public:
  Version(const Runner& runner, std::size_t number, const Assumptions& assumptions)
      : function(runner.program().functions[number]), runner_(&runner), number_(number), assumptions_(assumptions) {}

  void fold() {
    // The first round learns which way each `range` counts, and the second what follows from that.
    for (int round = 0; round < 2; ++round) {
      run("share_common_values", share_common_values);
      if (round == 0) run("drop_idle_stores", drop_idle_stores);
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

  void prove(analysis::Premises& premises) {
    bool finds_more = true;
    for (int round = 0; round < 2 && finds_more; ++round) {
      run("prove_indices", [&](Function& each) { finds_more = prove_indices(each, assumptions_, premises); });
      run("simplify", simplify);
      fold();
      finds_more = finds_more && !checks_of(function).empty();
    }
  }

  void lift() {
    if (checks_of(function).empty()) return;
    run("lift_checks", [&](Function& each) { lift_checks(each, assumptions_); });
    run("simplify", simplify);
  }

  /// With `pointers`, it prepares the accesses of a patch for becoming vectors.
  void lower(std::span<const PointerFacts> pointers = {}) {
    run("flatten_elements", flatten_elements);
    if (!pointers.empty()) {
      run("share_common_values", share_common_values);
      run("anchor_addresses", [&](Function& each) { anchor_addresses(each, pointers); });
    }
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
  if (variant.has_gpu_passes && variant.facts.sample) entry.lift();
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

/// LLVM would carry the values of an array that nothing else reaches across a Step or a barrier.
void share_written_arrays(Optimized& result) {
  for (PointerFacts& pointer : result.pointers) pointer.unaliased = pointer.read_only;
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
void finish_for_gpu(const Runner& runner, Version entry, const Assumptions& assumptions, const Variant& variant) {
  Program& program = runner.program();
  const rt::Facts& facts = variant.facts;
  const bool recurses = ir::calls_itself(program, program.entry);
  const rt::WordLayout layout(variant.signature);
  const bool is_small = program.functions[program.entry].values.size() <= kLargestWithShortPath;
  const std::optional<rt::Facts> testable =
      !recurses && is_small && facts == rt::Facts() ? layout.testable_facts() : std::nullopt;
  std::optional<Version> short_path;
  if (testable) short_path = optimized_entry(runner, assumptions_from(program, variant.signature, *testable), variant);

  install(runner, std::move(entry), assumptions);
  if (short_path) {
    runner.run("add_short_path",
               [&](Program& all) { add_short_path(all, std::move(short_path->function), layout, *testable); });
  }
  runner.run("pair_sines_with_cosines", pair_sines_with_cosines);
  // The CPU can wait only in the entry.
  const auto waits = [](const ir::Instruction& each) { return each.op == ir::Op::Wait; };
  if (variant.target == Target::Cpu && ir::functions_reaching(program, waits)[program.entry])
    runner.run("inline_calls", inline_calls);
}

void finish_for_cpu(const Runner& runner, Version entry, Assumptions assumptions, const Variant& variant,
                    Optimized& result) {
  std::optional<int> inner_axis;
  if (!entry.lanes_meet)
    runner.run("forget_blocks",
               [&](Program& program) { inner_axis = forget_blocks(program, variant.facts, assumptions); });
  if (!inner_axis) return install(runner, std::move(entry), assumptions);
  install(runner, optimized_entry(runner, assumptions, keeping_apart(variant)), assumptions);
  const rt::Extents block = variant.facts.block.value_or(rt::Extents());
  runner.run("loop_over_strip", [&](Program& program) { loop_over_strip(program, *inner_axis, block); });
  result.inner_axis = *inner_axis;
}

void finish_regrouped(const Runner& runner, const regroup::Regrouped& regrouped, const Variant& variant,
                      Optimized& result) {
  Program& program = runner.program();
  Version point(runner, regrouped.point, regrouped.point_assumptions);
  point.fold();
  if (variant.has_gpu_passes) point.lift();
  point.lower();
  program.functions[regrouped.point] = std::move(point.function);
  Version entry(runner, program.entry, regrouped.entry_assumptions);
  entry.fold();
  entry.lower(result.pointers);
  program.functions[program.entry] = std::move(entry.function);
  if (variant.has_gpu_passes) runner.run("pair_sines_with_cosines", pair_sines_with_cosines);
  if (regrouped.shares_writes) share_written_arrays(result);
  result.tailoring = regrouped.tailoring;
  result.resident_blocks = regrouped.resident_blocks;
  result.pointers.resize(program.functions[program.entry].parameters().size());
}

/// Fits the entry to launches like the sample. If that regroups its threads, it is finished.
void tailor(const Runner& runner, Assumptions& assumptions, const Variant& variant, Optimized& result) {
  Program& program = runner.program();
  if (ask_to_inline_all(program)) {
    runner.run("inline_calls", inline_calls);
    runner.run_on_each("simplify", simplify);
  }
  const rt::WordLayout layout(variant.signature);
  rt::Sample sample = complete_sample(program, layout, *variant.facts.sample);
  // A GPU's plans are tested alike on every CPU, and with so few blocks that each has several tiles.
  if (variant.has_gpu_passes && variant.target == Target::Cpu) sample.processors = 2;
  analysis::Premises premises(variant.facts, std::move(sample));
  rt::Facts merged = variant.facts;
  if (merge_same_arrays(program.functions[program.entry], layout, premises)) merged.flags |= rt::Facts::kDisjoint;
  result.pointers = pointer_facts(program, variant.signature, merged);
  assume_sizes(layout, premises, assumptions);
  const Assumptions loose = assume_any_grouping(assumptions);
  const bool had_checks = !checks_of(program.functions[program.entry]).empty();
  Version entry(runner, program.entry, loose);
  entry.fold();
  entry.prove(premises);
  program.functions[program.entry] = std::move(entry.function);
  result.explanation = explain_checks(program, had_checks);
  if (premises.sample().copies_arrays && variant.facts.has(rt::Facts::kDisjoint))
    result.overwritten = regroup::find_overwritten(program, loose, premises, layout);
  result.tailoring = premises.finish();
  if (premises.sample().kind == rt::Sample::Kind::AsLaunched) return;
  if (variant.has_launch_bounds) {
    result.explanation += regroup::left_alone({{}, "the kernel sets its launch bounds or its registers"}).explanation;
    return;
  }
  if (!merged.has(rt::Facts::kDisjoint)) {
    result.explanation +=
        regroup::left_alone({{}, "an array that it writes may overlap another argument, or itself"}).explanation;
    return;
  }
  regroup::Outcome outcome;
  runner.run("regroup_threads", [&](Program& all) {
    outcome = regroup::regroup_threads(all, loose, premises, layout, variant.has_gpu_passes);
  });
  result.explanation += outcome.explanation;
  result.candidates = outcome.candidates;
  if (outcome.regrouped) return finish_regrouped(runner, *outcome.regrouped, variant, result);
  if (outcome.is_too_small) assume_no_larger(program.functions[program.entry], premises);
  result.tailoring = premises.finish();
}

/// Returns what it has done, for the user.
std::string expand_tiles(const Runner& runner, const Variant& variant, std::span<const PointerFacts> pointers) {
  const std::optional<tiles::Machine> machine =
      variant.target == Target::Cuda ? tiles::Machine::of_gpu(variant.architecture) : tiles::Machine::imitated();
  std::string explanation;
  runner.run_on_each("flatten_elements", flatten_elements);
  runner.run("expand_tiles", [&](Program& all) {
    machine ? void(explanation = tiles::expand_in_registers(all, *machine, pointers)) : tiles::expand_in_memory(all);
  });
  runner.run("inline_calls", inline_calls);
  runner.run_on_each("simplify", simplify);
  return explanation;
}

/// A tile's operations say how the block works, so nothing is tailored or regrouped.
void optimize_with_tiles(const Runner& runner, const Assumptions& assumptions, const Variant& variant,
                         Optimized& result) {
  Program& program = runner.program();
  Version whole(runner, program.entry, assumptions);
  whole.fold();
  whole.step(variant);
  program.functions[program.entry] = std::move(whole.function);
  result.explanation = expand_tiles(runner, variant, result.pointers);
  for (PointerFacts& pointer : result.pointers) pointer.unaliased = pointer.read_only = false;
  Version expanded(runner, program.entry, assumptions);
  expanded.fold();
  expanded.lower();
  install(runner, std::move(expanded), assumptions);
}

}  // namespace

void run_pipeline(Program& program, bool is_kernel) {
  const Runner runner(program);
  runner.run("checking", [](Program&) {});
  runner.run_on_each("simplify", simplify);
  runner.run("join_operators", join_operators);
  runner.run_on_each("fuse_multiply_add", fuse_multiply_add);
  if (program.derivation.is_asked) run_on_large_stack([&] { runner.run("differentiate", derivatives::differentiate); });
  runner.run("merge_recursions", merge_recursions);
  runner.run("mark_spin_loops", mark_spin_loops);
  runner.run("inline_calls", inline_calls);
  runner.run_on_each("simplify", simplify);
  runner.run("mark_polls", mark_polls);
  runner.run("check_block_wide", [=](Program& all) { tiles::check_block_wide(all, is_kernel); });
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
  if (program.tile_threads > 0) {
    optimize_with_tiles(runner, assumptions, variant, result);
    return result;
  }
  if (ir::calls_itself(program, program.entry)) {
    assumptions.parameters.clear();
  } else if (variant.facts.sample && variant.may_regroup) {
    tailor(runner, assumptions, variant, result);
    if (result.tailoring.regroups()) return result;
  }
  Version entry = optimized_entry(runner, assumptions, variant);
  if (entry.lanes_meet) share_written_arrays(result);
  if (!variant.may_regroup) {
    install(runner, std::move(entry), assumptions);
  } else if (variant.has_gpu_passes) {
    finish_for_gpu(runner, std::move(entry), assumptions, variant);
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
  if (program.tile_threads > 0) expand_tiles(runner, variant, {});
  runner.run_on_each("flatten_elements", flatten_elements);
}

void prepare_for_cpu(Program& program, bool sanitize, std::span<const PointerFacts> pointers) {
  const Runner runner(program);
  runner.run("limit_recursion", limit_recursion);
  if (sanitize) runner.run("call_sanitizer", [&](Program& all) { call_sanitizer(all, pointers); });
  runner.run("cut_regions", cut_regions);
}

}  // namespace kukri::passes
