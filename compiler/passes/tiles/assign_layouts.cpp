// The operations that care most choose first, and each choice spreads to all that can share it.
#include <deque>

#include "compiler/passes/tiles/plan.hpp"

namespace kukri::passes::tiles {

using namespace ir;

namespace {

void find_deferred(Plan& plan, const Program& program) {
  const Source& source = plan.source;
  const std::vector<bool> is_bound = functions_reaching(program, [](const Instruction& each) {
    return each.raises() || each.is(kAccess | kOpaque) || each.op == Op::Library;
  });
  std::set<ValueId> free;
  for (const BlockId block : source.order) {
    for (const ValueId id : source.function[block].body) {
      const Instruction& each = source[id];
      const bool passes_on = each.op == Op::TileView ||
                             (each.op == Op::TileMap && !is_bound[element_call(source.function, each).callee()]);
      const auto is_free = [&](ValueId operand) { return free.contains(operand); };
      if (each.op == Op::TileFull || each.op == Op::TileIota ||
          (passes_on && std::ranges::all_of(tile_operands(source.function, each), is_free)))
        free.insert(id);
      if (each.op == Op::TileView) plan.deferred.insert(id);
    }
  }
  plan.deferred.insert(free.begin(), free.end());
  // No layout spreads through them.
  for (const ValueId id : free) plan.layouts[id] = {};
}

class Spreading {
 public:
  explicit Spreading(Plan& plan) : plan_(plan), source_(plan.source) {
    for (const auto& [tile, users] : plan.users) {
      for (const ValueId user : users) operands_[user].push_back(tile);
    }
  }

  void offer(ValueId tile, const Layout& layout) {
    if (plan_.layouts.try_emplace(tile, layout).second) pending_.push_back(tile);
  }

  void spread() {
    for (; !pending_.empty(); pending_.pop_front()) {
      const ValueId tile = pending_.front();
      const Layout layout = plan_.layouts[tile];
      for (const ValueId user : plan_.users[tile]) forward(tile, layout, user);
      const Instruction& each = source_[tile];
      if (each.op == Op::TileView) offer(each.operands[0], layout.renamed(view_sources(source_.function, each)));
      if (each.op == Op::TileProduct) offer(each.operands[2], layout);
      for (const ValueId operand : keeps_layout(each) ? operands_[tile] : ValueIds()) offer(operand, layout);
    }
  }

 private:
  static bool keeps_layout(const Instruction& each) {
    return each.op == Op::TileMap || each.op == Op::TileScan || each.op == Op::Parameter;
  }

  void forward(ValueId tile, const Layout& layout, ValueId user) {
    const Instruction& each = source_[user];
    const int bits = source_.tiles.at(tile).bits;
    if (keeps_layout(each)) offer(user, layout);
    if (each.op == Op::TileReduce) {
      offer(user, layout.renamed(names_without(bits, constant_operand(source_.function, each, 1),
                                               constant_operand(source_.function, each, 2))));
    }
    if (each.op != Op::TileView || TileType::of(each).bits != bits) return;
    Bits names = run_of(0, bits);
    for (int& name : names) name = position_of(view_sources(source_.function, each), name);
    offer(user, layout.renamed(names));
  }

  Plan& plan_;
  const Source& source_;
  std::map<ValueId, ValueIds> operands_;
  std::deque<ValueId> pending_;
};

}  // namespace

void assign_layouts(Plan& plan, const Program& program) {
  const Source& source = plan.source;
  const int thread_bits = log2_of(program.tile_threads);
  find_deferred(plan, program);
  Spreading spreading(plan);
  for (const auto& [id, product] : plan.products) spreading.offer(id, product.total);
  spreading.spread();
  for (const auto& [id, product] : plan.products) {
    if (product.instructions != Instructions::Plain && !plan.matrix_of(source[id], 0))
      spreading.offer(source[id].operands[0], product.first_layout());
    spreading.spread();
  }

  // Larger tiles choose before smaller ones, which are often broadcast to them.
  std::multimap<std::pair<int, int>, std::pair<ValueId, Layout>> wishes;
  for (const auto& [id, position] : plan.positions) {
    const Instruction& each = source[id];
    if (each.op != Op::TileLoad && each.op != Op::TileStore && each.op != Op::TileAdd) continue;
    wishes.insert(
        {{-TileType::of(each).bits, each.op == Op::TileLoad ? 0 : 1},
         {each.op == Op::TileLoad ? id : each.operands[1], ArrayOrder(source.function, each).coalesced(thread_bits)}});
  }
  for (const auto& [id, type] : source.tiles)
    wishes.insert({{-type.bits, 2}, {id, dealt(run_of(0, type.bits), 0, thread_bits)}});
  for (const auto& [rank, wish] : wishes) {
    spreading.offer(wish.first, wish.second);
    spreading.spread();
  }
}

}  // namespace kukri::passes::tiles
