#include "compiler/passes/tiles/plan.hpp"

#include "compiler/passes/regroup/regroup.hpp"

namespace kukri::passes::tiles {

using namespace ir;

namespace {

void find_users(Plan& plan) {
  const Function& function = plan.source.function;
  for (const BlockId block : plan.source.order) {
    for (const ValueId id : function[block].body) {
      const Instruction& each = function[id];
      plan.positions.emplace(id, plan.positions.size());
      for (const ValueId tile : tile_operands(function, each)) plan.users[tile].push_back(id);
      for (std::size_t i = 0; each.op == Op::Jump && i < each.operands.size(); ++i) {
        if (plan.source.tiles.contains(each.operands[i]))
          plan.users[each.operands[i]].push_back(function[function[block].targets.front()].parameters[i]);
      }
    }
  }
}

}  // namespace

Plan::Plan(const Program& program, const Source& source, const Machine& machine, Arena& arena)
    : source(source), homes(home_blocks(source.function)) {
  find_users(*this);
  int chained = 0;
  for (const auto& [id, type] : source.tiles)
    chained += source[id].op == Op::TileReduce ? 2 : source[id].op == Op::TileProduct ? 1 : 0;
  for (const auto& [id, type] : source.tiles) {
    if (source[id].op == Op::TileProduct)
      products.try_emplace(id, ProductShape(source, source[id]), machine.instructions, program.tile_threads,
                           chained > 1);
  }
  find_staged(*this);
  find_pipelines(*this, program, arena.room());
  for (auto& [id, load] : staged) {
    int buffers = 1;
    for (const Pipeline& each : pipelines) buffers = std::ranges::count(each.loads, id) > 0 ? each.stages : buffers;
    load.offset = arena.allocate(std::int64_t{buffers} * load.bytes, kMatrixAlignment, load.life, source[id].span);
  }
  assign_layouts(*this, program);
}

bool Plan::is_inside(const Pipeline& pipeline, ValueId value) const {
  return !source[value].is(kLiteral) && pipeline.counted.loop->holds(homes[index_of(value)]);
}

std::string Plan::explain() const {
  std::string text;
  for (const auto& [id, product] : products) {
    const auto in_ring = [&](const Pipeline& each) { return is_inside(each, id); };
    const auto pipeline = std::ranges::find_if(pipelines, in_ring);
    std::string how = product.instructions == Instructions::Wgmma ? "this product runs on tensor cores, by wgmma"
                      : product.instructions == Instructions::Mma ? "this product runs on tensor cores, by mma.sync"
                                                                  : "this product does not use tensor cores";
    if (pipeline != pipelines.end())
      how += fmt::format("; its loop loads through a ring of {} buffers", pipeline->stages);
    if (pipeline != pipelines.end() && pipeline->staggered) how += ", and its warps take turns";
    text += regroup::explain({source[id].span, how});
  }
  return text;
}

}  // namespace kukri::passes::tiles
