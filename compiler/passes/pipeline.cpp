#include "compiler/ir/graph.hpp"
#include "compiler/passes/passes.hpp"

namespace kukri::passes {
namespace {

void run(ir::Program& program, std::string_view name, void (*pass)(ir::Program&)) {
  pass(program);
  ir::verify(program, name);
}

void run(ir::Program& program, std::string_view name, void (*pass)(ir::Function&)) {
  for (const std::size_t function : ir::callees_first(program)) pass(program.functions[function]);
  ir::verify(program, name);
}

void tighten(ir::Function& function, const Assumptions& assumptions) {
  // The first round learns which way each `range` counts, and the second what follows from that.
  for (int round = 0; round < 2; ++round) {
    share_common_values(function);
    fold_by_ranges(function, assumptions);
    simplify(function);
  }
  narrow_integers(function, assumptions);
  share_common_values(function);
  simplify(function);
}

}  // namespace

void run_pipeline(ir::Program& program) {
  ir::verify(program, "checking");
  run(program, "simplifying", simplify);
  run(program, "fusing", fuse_multiply_add);
  run(program, "marking spin loops", mark_spin_loops);
  run(program, "inlining", inline_calls);
  run(program, "simplifying again", simplify);
}

int optimize(ir::Program& program, std::span<const Type> signature, const rt::Facts& facts, Target target) {
  Assumptions assumptions = assumptions_from(program, signature, facts);
  std::optional<ir::Function> interior;
  if (target == Target::Cuda && facts.grid && (*facts.grid)[0] > 1) {
    Assumptions inner = assumptions;
    --inner.specials[special_code(ir::Special::Block)].high;
    tighten(interior.emplace(program.functions[program.entry]), inner);
  }
  // Callers come first, so only the entry sees the parameters' bounds, and only unless it calls itself.
  const std::vector<std::size_t> order = ir::callees_first(program);
  ir::for_each_instruction(program.functions[program.entry], [&](ir::ValueId, const ir::Instruction& each) {
    if (each.op == ir::Op::Call && static_cast<std::size_t>(each.imm) == program.entry) assumptions.parameters.clear();
  });
  for (auto function = order.rbegin(); function != order.rend(); ++function) {
    tighten(program.functions[*function], assumptions);
    assumptions.parameters.clear();
  }
  const int merged = interior ? merge_threads(program, *interior, facts) : 1;
  ir::verify(program, "optimising");
  return merged;
}

void prepare_for_cpu(ir::Program& program) { run(program, "cutting regions", cut_regions); }

}  // namespace kukri::passes
