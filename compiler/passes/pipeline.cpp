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

}  // namespace

void run_pipeline(ir::Program& program) {
  ir::verify(program, "checking");
  run(program, "simplifying", simplify);
  run(program, "fusing", fuse_multiply_add);
  run(program, "marking spin loops", mark_spin_loops);
  run(program, "inlining", inline_calls);
  run(program, "simplifying again", simplify);
}

void prepare_for_cpu(ir::Program& program) { run(program, "cutting regions", cut_regions); }

}  // namespace kukri::passes
