// Finds the loads that go straight to shared memory, and the loops that can start them early.
#include <ranges>

#include "compiler/passes/tiles/plan.hpp"

namespace kukri::passes::tiles {

using namespace ir;

namespace {

/// What a tile is a view of, and what that calls each of the tile's bits.
std::pair<ValueId, Bits> origin_of(const Source& source, ValueId tile) {
  Bits names = run_of(0, source.tiles.at(tile).bits);
  for (; source[tile].op == Op::TileView; tile = source[tile].operands[0]) {
    const Bits sources = view_sources(source.function, source[tile]);
    for (int& name : names) name = name < 0 ? -1 : sources[name];
  }
  return {tile, names};
}

/// The bits of a load's contiguous axis, and the rest.
std::pair<Bits, Bits> sides_of(const Source& source, ValueId load) {
  const ArrayOrder array(source.function, source[load]);
  const auto middle = array.order.begin() + array.axes[array.inner].bits;
  return {{array.order.begin(), middle}, {middle, array.order.end()}};
}

std::optional<Matrix> as_matrix(const Source& source, const Instruction& product, std::size_t operand) {
  const ProductShape shape(source, product);
  const auto [load, names] = origin_of(source, product.operands[operand]);
  const auto middle = names.begin() + (operand == 0 ? shape.depth : shape.columns);
  Matrix matrix{{}, {middle, names.end()}, {names.begin(), middle}};
  if (operand == 1) std::swap(matrix.outer, matrix.depth);
  const auto [along, across] = sides_of(source, load);
  matrix.is_transposed = matrix.outer == along && matrix.depth == across && byte_size(shape.operand) == 2;
  if (!matrix.is_transposed && (matrix.depth != along || matrix.outer != across)) return std::nullopt;
  matrix.placement.steps = swizzled_steps(along, across, byte_size(shape.operand));
  return matrix;
}

std::size_t end_of(const Plan& plan, const analysis::Loop& loop) {
  std::size_t last = 0;
  for (const BlockId block : loop.blocks)
    last = std::max(last, plan.positions.at(plan.source.function[block].body.back()));
  return last;
}

/// Extends the life to each use of the tile. Returns false if one needs it in registers.
bool is_only_multiplied(const Plan& plan, ValueId load, ValueId tile, Lifetime& life) {
  const Source& source = plan.source;
  for (const ValueId id : plan.users.contains(tile) ? plan.users.at(tile) : ValueIds()) {
    const Instruction& user = source[id];
    if (user.op == Op::TileView && is_only_multiplied(plan, load, id, life)) continue;
    if (user.op != Op::TileProduct || plan.products.at(id).instructions == Instructions::Plain) return false;
    for (const std::size_t operand : {0, 1, 2}) {
      if (user.operands[operand] == tile && (operand == 2 || !as_matrix(source, user, operand))) return false;
    }
    life.last = std::max(life.last, plan.positions.at(id));
    for (const analysis::Loop& loop : source.loops.all()) {
      if (loop.holds(plan.homes[index_of(id)]) && !loop.holds(plan.homes[index_of(load)]))
        life.last = std::max(life.last, end_of(plan, loop));
    }
  }
  return true;
}

class PipelineFinder {
 public:
  PipelineFinder(const Plan& plan, const Program& program, const analysis::CountedLoop& counted)
      : plan_(plan),
        source_(plan.source),
        program_(program),
        loop_(*counted.loop),
        pipeline_{counted, source_[source_.function[loop_.header].body.back()].operands[0]} {}

  std::optional<Pipeline> run() {
    if (pipeline_.counted.has_other_exits || !is_predictable(pipeline_.test)) return std::nullopt;
    for (const BlockId block : source_.order) {
      for (const ValueId id : loop_.holds(block) ? source_.function[block].body : ValueIds()) {
        if (!visit(block, id)) return std::nullopt;
      }
    }
    if (pipeline_.loads.empty()) return std::nullopt;
    if (products_.size() == 1 && !may_raise_) find_sum(products_.front());
    if (products_.size() > 1 && program_.tile_threads > 128) find_stagger();
    return pipeline_;
  }

 private:
  /// Returns false for what no load may be moved before.
  bool visit(BlockId block, ValueId id) {
    const Instruction& each = source_[id];
    if (each.op == Op::TileProduct) products_.push_back(id);
    if (each.op == Op::Call || each.raises()) may_raise_ = true;
    const bool is_certain = is_in_each_pass(block);
    const auto predictable = [this](ValueId operand) { return is_predictable(operand); };
    if (each.op == Op::Check) {
      // A view's index is checked where the view is made.
      is_blind_ = is_blind_ || !is_certain || !is_predictable(each.operands[0]);
      conditions_.push_back(each.operands[0]);
    } else if (plan_.staged.contains(id) && is_certain && !is_blind_ &&
               std::ranges::all_of(each.operands, predictable)) {
      pipeline_.loads.push_back(id);
      pipeline_.conditions = conditions_;
    }
    if (each.op == Op::TileStore || each.op == Op::TileAdd) return false;
    if (each.is(kTile) || each.op == Op::Wait || is_for_elements(program_, source_.function, each))
      return !each.waits_for(Wait::Grid);
    const bool is_own = each.op == Op::Store && source_[source_.function.base_of(each.operands[0])].op == Op::Local;
    return each.effect() != Effect::Write || is_own || each.op == Op::Assigned;
  }

  /// Whether it can be worked out for a later pass.
  bool is_predictable(ValueId value) {
    const Instruction& each = source_[value];
    if (!plan_.is_inside(pipeline_, value) || !predictable_.try_emplace(value, true).second)
      return !predictable_.contains(value) || predictable_[value];
    if (each.op != Op::Parameter) {
      return predictable_[value] =
                 (each.is(kComputation | kAddress) || each.op == Op::Special) &&
                 std::ranges::all_of(each.operands, [this](ValueId id) { return is_predictable(id); });
    }
    const ValueIds& parameters = source_.function[loop_.header].parameters;
    const std::optional<analysis::Carried> carried = analysis::carried_at(
        source_.function, source_.graph, loop_.header, std::ranges::find(parameters, value) - parameters.begin());
    const std::optional<ValueId> step = carried ? analysis::step_of(source_.function, *carried) : std::nullopt;
    predictable_[value] = false;
    if (!carried || !step || !is_predictable(*step)) return false;
    pipeline_.counters.push_back(*carried);
    return predictable_[value] = true;
  }

  void find_sum(ValueId id) {
    const Instruction& product = source_[id];
    const ValueId sum = product.operands[2];
    const auto is_in_ring = [&](std::size_t operand) {
      return std::ranges::count(pipeline_.loads, origin_of(source_, product.operands[operand]).first) > 0;
    };
    const auto is_inside = [this](ValueId user) { return plan_.is_inside(pipeline_, user); };
    if (plan_.products.at(id).instructions == Instructions::Wgmma && is_in_ring(0) && is_in_ring(1) &&
        source_[sum].op == Op::Parameter && plan_.homes[index_of(sum)] == loop_.header && plan_.users.contains(id) &&
        plan_.users.at(id) == ValueIds{sum} && std::ranges::count_if(plan_.users.at(sum), is_inside) == 1)
      pipeline_.sum = sum;
  }

  void find_stagger() {
    const BlockId block = plan_.homes[index_of(products_.front())];
    const auto suits = [&](ValueId id) {
      return plan_.homes[index_of(id)] == block && plan_.products.at(id).instructions == Instructions::Wgmma;
    };
    if (is_in_each_pass(block) && std::ranges::all_of(products_, suits))
      pipeline_.staggered = {products_.front(), products_.back()};
  }

  bool is_in_each_pass(BlockId block) const {
    return source_.loops.innermost(block) == &loop_ && block != loop_.header &&
           source_.graph.dominates(block, pipeline_.counted.counter.latch);
  }

  const Plan& plan_;
  const Source& source_;
  const Program& program_;
  const analysis::Loop& loop_;
  Pipeline pipeline_;
  std::map<ValueId, bool> predictable_;
  ValueIds conditions_, products_;
  bool may_raise_ = false, is_blind_ = false;
};

/// Less than 2 if no ring fits.
int stages_for(const Plan& plan, const Pipeline& pipeline, Lifetime life, std::int64_t threads, std::int64_t room) {
  constexpr std::int64_t kMostStages = 4, kKeptByDriver = 1 << 10, kForExchanges = 16 << 10;
  std::int64_t stage = 0;
  std::int64_t others = 0;
  for (const auto& [id, load] : plan.staged) {
    const bool is_in_ring = std::ranges::count(pipeline.loads, id) > 0;
    if (load.life.first <= life.last && life.first <= load.life.last) (is_in_ring ? stage : others) += load.bytes;
  }
  for (const auto& [id, product] : plan.products) {
    const ProductShape& shape = product.shape;
    const std::int64_t row = std::int64_t{byte_size(shape.operand)} << shape.depth;
    if (!plan.is_inside(pipeline, id)) continue;
    if (!plan.matrix_of(plan.source[id], 1)) others += (row << shape.columns) + kForExchanges;
    if (product.instructions == Instructions::Plain) others += row << shape.rows;
  }
  // A second block keeps the tensor cores busy while a small one waits.
  const std::int64_t in_half = ((room - kKeptByDriver) / 2 - others) / stage;
  const std::int64_t in_all = (room - others - (pipeline.sum ? 0 : kKeptByDriver)) / stage;
  return static_cast<int>(std::min(threads <= 128 && in_half >= 3 ? in_half : in_all, kMostStages));
}

}  // namespace

std::optional<std::pair<ValueId, Matrix>> Plan::matrix_of(const Instruction& product, std::size_t operand) const {
  const ValueId load = origin_of(source, product.operands[operand]).first;
  const std::optional<Matrix> matrix = staged.contains(load) ? as_matrix(source, product, operand) : std::nullopt;
  return matrix ? std::optional(std::pair(load, *matrix)) : std::nullopt;
}

void find_staged(Plan& plan) {
  const Source& source = plan.source;
  for (const auto& [id, type] : source.tiles) {
    const Instruction& load = source[id];
    // The copy reads only global memory, and pads only with zeros.
    if (load.op != Op::TileLoad || source.function.constant(load.operands[1]) != 0U ||
        load.bytes() != type.item_size() ||
        std::ranges::count(source.function.parameters(), source.function.base_of(load.operands[0])) == 0)
      continue;
    Lifetime life{plan.positions.at(id), plan.positions.at(id)};
    if (!is_only_multiplied(plan, id, id, life) || life.last == life.first) continue;
    const auto [along, across] = sides_of(source, id);
    const int bytes = std::max(type.item_size() << type.bits, kMatrixAlignment);
    plan.staged[id] = {swizzled_steps(along, across, type.item_size()), bytes, life};
  }
}

void find_pipelines(Plan& plan, const Program& program, std::int64_t room) {
  const Source& source = plan.source;
  std::set<BlockId> taken;
  const std::vector<analysis::CountedLoop> loops = analysis::counted_loops(source.function, source.graph, source.loops);
  for (const analysis::CountedLoop& counted : std::views::reverse(loops)) {
    const auto is_within = [&](BlockId header) { return counted.loop->holds(header); };
    std::optional<Pipeline> pipeline = PipelineFinder(plan, program, counted).run();
    if (!pipeline || std::ranges::any_of(taken, is_within)) continue;
    const Lifetime life{plan.positions.at(source.function[counted.counter.entry].body.back()),
                        end_of(plan, *counted.loop)};
    pipeline->stages = stages_for(plan, *pipeline, life, program.tile_threads, room);
    pipeline->overlaps = pipeline->sum && pipeline->stages >= 4;
    if (pipeline->stages < 3) pipeline->staggered.reset();
    if (pipeline->stages < 2) continue;
    for (const ValueId load : pipeline->loads) plan.staged[load].life = life;
    taken.insert(counted.loop->header);
    plan.pipelines.push_back(std::move(*pipeline));
  }
}

}  // namespace kukri::passes::tiles
