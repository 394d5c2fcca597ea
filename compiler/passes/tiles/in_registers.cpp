// Tiles on a GPU: each thread holds its share of the elements in registers, and each operation is unrolled over them.
#include "compiler/passes/tiles/folds.hpp"
#include "compiler/passes/tiles/plan.hpp"
#include "compiler/passes/tiles/window.hpp"
#include "compiler/passes/usage.hpp"

namespace kukri::passes::tiles {

using namespace ir;

namespace {

Arena arena_for(const Program& program, const Machine& machine) {
  const std::int64_t taken = usage_of(program).shared_bytes;
  return {machine.shared_bytes, (taken + kMatrixAlignment - 1) / kMatrixAlignment * kMatrixAlignment};
}

/// What a pipeline's counters hold in some pass.
using Counters = std::map<ValueId, ValueId>;

class InRegisters final : public Rewrite {
 public:
  InRegisters(Program& program, const Machine& machine, std::span<const PointerFacts> pointers)
      : Rewrite(program),
        machine_(machine),
        pointers_(pointers),
        arena_(arena_for(program, machine)),
        plan_(program, source_, machine, arena_),
        has_groups_(std::ranges::any_of(
            plan_.products, [](const auto& each) { return each.second.instructions == Instructions::Wgmma; })) {}

  std::string finish() {
    reserve_tile_memory(program_, team_->memory, std::max(arena_.bytes(), imitation_end_));
    return plan_.explain();
  }

 private:
  void begin(BlockId block) override {
    if (block == BlockId{}) {
      team_ = std::make_unique<Team>(program_, b_, arena_, has_groups_);
      hardware_ = machine_.is_imitated ? make_imitation(*team_, machine_.shared_bytes, imitation_end_)
                                       : make_gpu(program_, *team_);
    }
    converted_.clear();
    team_->is_in_loop = source_.loops.innermost(block) != nullptr;
    ValueIds& parameters = b_.function()[block].parameters;
    std::erase_if(parameters, [this](ValueId id) { return source_.tiles.contains(id); });
    for (const ValueId id : source_.function[block].parameters) {
      if (!source_.tiles.contains(id)) continue;
      Held& held = held_[id] = {plan_.layouts.at(id), {}};
      while (std::ssize(held.items) < held.layout.count())
        held.items.push_back(b_.parameter(block, source_.tiles.at(id).element));
    }
    for (const Pipeline& each : plan_.pipelines) {
      if (block == each.counted.loop->header) slots_[&each] = b_.parameter(block, Repr::I32);
      if (block == each.counted.exit && each.overlaps && each.sum)
        hardware_->wait_for_products(0, held_[*each.sum].items);
    }
  }

  void leave(BlockId block, ValueIds& operands) override {
    const Block& own = source_.function[block];
    team_->now = plan_.positions.at(own.body.back());
    prefetch_if_due();
    if (source_[own.body.back()].op != Op::Jump) return;
    ValueIds items;
    for (std::size_t i = 0; i < operands.size(); ++i) {
      const ValueId heir = source_.function[own.targets.front()].parameters[i];
      if (!source_.tiles.contains(heir)) continue;
      ValueIds given = get(operands[i], plan_.layouts.at(heir)).items;
      for (const Pipeline& each : plan_.pipelines) {
        if (each.overlaps && each.sum == heir && block == each.counted.counter.entry) hardware_->settle(given);
      }
      items.insert(items.end(), given.begin(), given.end());
    }
    std::erase_if(operands, [this](ValueId id) { return source_.tiles.contains(id); });
    operands.insert(operands.end(), items.begin(), items.end());
    for (const Pipeline& each : plan_.pipelines) {
      if (block == each.counted.counter.latch) operands.push_back(slot_after(each, 1));
      if (block == each.counted.counter.entry) operands.push_back(fill_ring(each));
    }
  }

  void visit(ValueId id, const Instruction& each) override {
    team_->now = plan_.positions.at(id);
    if (is_for_elements(program_, source_.function, each) || plan_.deferred.contains(id)) return;
    if (each.waits_for(Wait::Barrier)) return team_->barrier();
    if (each.op == Op::Wait || each.op == Op::Call || each.is(kOpaque)) meet_odd_groups();
    if (!each.is(kTile)) return keep(id);
    if (plan_.staged.contains(id)) return stage(id);
    const ValueId tile = gives_tile(each) ? id : tile_operands(source_.function, each).front();
    const Layout one_each = dealt(run_of(0, team_->thread_bits()), 0, team_->thread_bits());
    switch (each.op) {
      case Op::TileScalar: return replacements_.add(id, get(tile, dealt({}, 0, team_->thread_bits())).items.front());
      case Op::ToThreads: return replacements_.add(id, get(tile, one_each).items.front());
      case Op::TileStore:
      case Op::TileAdd: {
        const Held held = as_it_is(tile, ArrayOrder(source_.function, each).coalesced(team_->thread_bits()));
        return window(each).store(held);
      }
      case Op::FromThreads: held_[id] = {one_each, each.operands}; break;
      case Op::TileLoad: held_[id] = window(each).load(plan_.layouts.at(id)); break;
      case Op::TileMap: held_[id] = map(each, plan_.layouts.at(id)); break;
      case Op::TileProduct: held_[id] = product(id, each); break;
      default: held_[id] = fold(each);
    }
  }

  Held get(ValueId tile, const Layout& layout) {
    std::vector<Held>& known = converted_[tile];
    if (const auto found = std::ranges::find(known, layout, &Held::layout); found != known.end()) return *found;
    return known.emplace_back(plan_.deferred.contains(tile) ? work_out(source_[tile], layout)
                                                            : team_->convert(held_.at(tile), layout));
  }

  /// In the layout that costs nothing. `wish` is for a tile that has none of its own.
  Held as_it_is(ValueId tile, const Layout& wish) {
    const Layout& own = plan_.layouts.at(tile);
    return get(tile, own.threads.empty() ? wish : own);
  }

  Held work_out(const Instruction& each, const Layout& layout) {
    if (each.op == Op::TileMap) return map(each, layout);
    if (each.op == Op::TileFull) return {layout, ValueIds(layout.count(), each.operands[0])};
    if (each.op == Op::TileView) {
      const Bits sources = view_sources(source_.function, each);
      Layout spread = layout;
      for (int& bit : spread.registers) bit = sources[bit];
      return {layout, get(each.operands[0], layout.renamed(sources)).in(spread).items};
    }
    Held indices{layout, {}};
    const ValueId own = team_->thread_part(index_steps(layout.threads));
    for (int i = 0; i < layout.count(); ++i)
      indices.items.push_back(b_.op(Op::Add, {own, b_.i32(combined(index_steps(layout.registers), i))}, kProvedNoWrap));
    return indices;
  }

  Held map(const Instruction& each, const Layout& layout) {
    std::vector<ValueIds> elements(layout.count());
    for (const ValueId tile : tile_operands(source_.function, each)) {
      const ValueIds items = get(tile, layout).items;
      for (std::size_t i = 0; i < items.size(); ++i) elements[i].push_back(items[i]);
    }
    Held result{layout, {}};
    std::map<ValueIds, ValueId> done;
    for (const ValueIds& given : elements) {
      if (!done.contains(given)) done[given] = apply(program_, source_, b_, each, given);
      result.items.push_back(done[given]);
    }
    return result;
  }

  Held fold(const Instruction& each) {
    const ValueId tile = tile_operands(source_.function, each).front();
    const int bits = source_.tiles.at(tile).bits;
    const int first = constant_operand(source_.function, each, 1);
    const int count = constant_operand(source_.function, each, 2);
    Held held = as_it_is(tile, dealt(run_of(0, bits), 0, team_->thread_bits()));
    const Combine combine = [&](ValueId a, ValueId other) { return apply(program_, source_, b_, each, {a, other}); };
    if (each.op == Op::TileScan) return scan(*team_, held, run_of(first, count), combine);
    held = reduce(*team_, held, run_of(first, count), static_cast<FoldOrder>(each.imm), combine);
    return {held.layout.renamed(names_without(bits, first, count)), held.items};
  }

  Held product(ValueId id, const Instruction& each) {
    const ProductPlan& plan = plan_.products.at(id);
    const auto operand = [&](std::size_t position) -> Operand {
      if (auto staged = plan_.matrix_of(each, position)) {
        staged->second.placement.start = starts_.at(staged->first);
        return staged->second;
      }
      const ValueId tile = each.operands[position];
      if (position == 0 && plan.instructions != Instructions::Plain) return get(tile, plan.first_layout());
      return as_it_is(tile, dealt(run_of(0, source_.tiles.at(tile).bits), 0, team_->thread_bits()));
    };
    if (plan.instructions != Instructions::Wgmma) prefetch_if_due();
    Held totals = get(each.operands[2], plan.total);
    const Instruction& start = source_[each.operands[2]];
    Operand first = operand(0);
    Operand second = operand(1);
    const auto loop =
        std::ranges::find_if(plan_.pipelines, [&](const Pipeline& it) { return plan_.is_inside(it, id); });
    const auto turns = loop == plan_.pipelines.end() ? std::nullopt : loop->staggered;
    if (turns && id == turns->second) meet_odd_groups();
    multiply(*team_, *hardware_, plan, std::move(first), std::move(second), totals.items,
             start.op == Op::TileFull && source_.function.constant(start.operands[0]) == 0U);
    if (plan.instructions != Instructions::Wgmma) return totals;
    prefetch_if_due();
    if (turns && id == turns->second) in_groups(0, [&] { prefetch_ahead(*loop); });
    hardware_->wait_for_products(loop != plan_.pipelines.end() && loop->overlaps ? 1 : 0, totals.items);
    if (turns && id == turns->first) meet_even_groups(*loop);
    return totals;
  }

  void in_groups(int parity, const std::function<void()>& body) {
    emit_if(b_, b_.op(Op::Eq, {b_.op(Op::And, {team_->warp(), b_.i32(4)}), b_.i32(4 * parity)}), body);
  }

  /// After they meet, the next pass's tiles have come, and nobody reads the last one's.
  void meet_even_groups(const Pipeline& pipeline) {
    const auto meet = [this, &pipeline] {
      hardware_->wait_for_copies(pipeline.lead() - 2);
      hardware_->publish();
      hardware_->meet();
    };
    in_groups(1, [&] {
      meet();
      prefetch_ahead(pipeline);
    });
    team_->before_barrier = [this, meet] { in_groups(0, meet); };
  }

  /// All groups must come to their barriers in one order, so any other brings this one forward.
  void meet_odd_groups() {
    if (team_->before_barrier) std::exchange(team_->before_barrier, nullptr)();
  }

  Window window(const Instruction& access) { return {*team_, source_, access, pointers_, std::identity()}; }

  void await_copies(int left) {
    hardware_->wait_for_copies(left);
    if (has_groups_) hardware_->publish();
    team_->barrier();
  }

  ValueId start_of(ValueId load, ValueId slot) {
    const Staged& staged = plan_.staged.at(load);
    return b_.op(Op::Add, {b_.op(Op::Mul, {slot, b_.i32(staged.bytes)}, kProvedNoWrap), b_.i32(staged.offset)},
                 kProvedNoWrap);
  }

  void stage(ValueId load) {
    for (const Pipeline& each : plan_.pipelines) {
      if (std::ranges::count(each.loads, load) == 0) continue;
      starts_[load] = start_of(load, slots_.at(&each));
      if (load != each.loads.front() || each.staggered) return;
      await_copies(each.lead() - 1);
      due_ = &each;
      return;
    }
    starts_[load] = start_of(load, b_.i32(0));
    team_->barrier();
    window(source_[load]).stage(*hardware_, {plan_.staged.at(load).steps, starts_[load]});
    hardware_->commit_copies();
    await_copies(0);
  }

  ValueId slot_after(const Pipeline& pipeline, int passes) {
    const ValueId sum = b_.op(Op::Add, {slots_.at(&pipeline), b_.i32(passes)}, kProvedNoWrap);
    return b_.op(Op::URem, {sum, b_.i32(pipeline.stages)});
  }

  Recomputation in_pass(const Pipeline& pipeline, const Counters& counters) {
    return {b_, source_.function, [&pipeline, counters, this](ValueId id) -> std::optional<ValueId> {
              if (counters.contains(id)) return counters.at(id);
              return plan_.is_inside(pipeline, id) ? std::nullopt : std::optional(id);
            }};
  }

  /// Moves the counters on by a pass. `is_run` is whether the loop has come that far.
  void advance(const Pipeline& pipeline, Counters& counters, ValueId& is_run) {
    Recomputation now = in_pass(pipeline, counters);
    is_run = b_.op(Op::And, {is_run, now(pipeline.test)});
    for (const analysis::Carried& each : pipeline.counters) counters[each.parameter] = now(each.next);
  }

  void prefetch(const Pipeline& pipeline, const Counters& counters, ValueId is_run, ValueId slot) {
    Recomputation then = in_pass(pipeline, counters);
    is_run = b_.op(Op::And, {is_run, then(pipeline.test)});
    for (const ValueId condition : pipeline.conditions) is_run = b_.op(Op::And, {is_run, then(condition)});
    emit_if(b_, is_run, [&] {
      for (const ValueId load : pipeline.loads) {
        Window(*team_, source_, source_[load], pointers_, std::ref(then))
            .stage(*hardware_, {plan_.staged.at(load).steps, start_of(load, slot)});
      }
    });
    hardware_->commit_copies();
  }

  /// Gives the first pass's slot.
  ValueId fill_ring(const Pipeline& pipeline) {
    ValueIds firsts = {b_.boolean(true)};
    for (const analysis::Carried& each : pipeline.counters) firsts.push_back(each.first);
    team_->barrier();
    emit_rolled(b_, pipeline.lead(), firsts, [&](ValueId pass, ValueIds& carried) {
      Counters counters;
      for (std::size_t i = 1; i < carried.size(); ++i) counters[pipeline.counters[i - 1].parameter] = carried[i];
      prefetch(pipeline, counters, carried[0], pass);
      advance(pipeline, counters, carried[0]);
      for (std::size_t i = 1; i < carried.size(); ++i) carried[i] = counters[pipeline.counters[i - 1].parameter];
    });
    if (pipeline.staggered) await_copies(pipeline.lead() - 1);
    return b_.i32(0);
  }

  /// It waits for the pass's first product to be under way.
  void prefetch_if_due() {
    if (due_ != nullptr) prefetch_ahead(*std::exchange(due_, nullptr));
  }

  void prefetch_ahead(const Pipeline& pipeline) {
    Counters counters;
    for (const analysis::Carried& each : pipeline.counters) counters[each.parameter] = each.parameter;
    ValueId is_run = b_.boolean(true);
    for (int pass = 0; pass < pipeline.lead(); ++pass) advance(pipeline, counters, is_run);
    prefetch(pipeline, counters, is_run, slot_after(pipeline, pipeline.lead()));
  }

  const Machine machine_;
  const std::span<const PointerFacts> pointers_;
  Arena arena_;
  const Plan plan_;
  const bool has_groups_;
  std::unique_ptr<Team> team_;
  std::unique_ptr<Hardware> hardware_;
  std::int64_t imitation_end_ = 0;
  std::map<ValueId, Held> held_;
  std::map<ValueId, std::vector<Held>> converted_;  ///< In this block.
  std::map<ValueId, ValueId> starts_;               ///< Of each staged tile.
  std::map<const Pipeline*, ValueId> slots_;
  const Pipeline* due_ = nullptr;
};

}  // namespace

std::string expand_in_registers(Program& program, const Machine& machine, std::span<const PointerFacts> pointers) {
  InRegisters pass(program, machine, pointers);
  pass.run();
  return pass.finish();
}

}  // namespace kukri::passes::tiles
