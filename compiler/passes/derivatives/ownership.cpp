#include "compiler/passes/derivatives/ownership.hpp"

namespace kukri::passes::derivatives {

using namespace ir;

namespace {

unsigned bit_of(Special which, int axis) { return 1U << special_code(which, axis); }
unsigned bits_of(int axis) { return bit_of(Special::Thread, axis) | bit_of(Special::Block, axis); }

}  // namespace

Ownership::Ownership(const Primal& primal) : primal_(primal), needed_(bits_of(0)) {
  for (const int axis : {1, 2}) {
    const auto asks = [&](ValueId id) {
      return primal[id].asks(Special::Thread, axis) || primal[id].asks(Special::Block, axis);
    };
    if (std::ranges::any_of(primal.values(), asks)) {
      needed_ |= bits_of(axis);
    } else {
      unread_axes_.push_back(axis);
    }
  }
}

ValueId Ownership::bare(ValueId id) const {
  while (primal_[id].op == Op::SignExtend || primal_[id].op == Op::ZeroExtend) id = primal_[id].operands[0];
  return id;
}

bool Ownership::is_product(ValueId id, Special first, Special second, int axis) const {
  const Instruction& each = primal_[bare(id)];
  const auto has = [&](Special which) {
    return std::ranges::any_of(each.operands,
                               [&](ValueId operand) { return primal_[bare(operand)].asks(which, axis); });
  };
  return each.op == Op::Mul && has(first) && has(second);
}

/// For what `cuda.grid` gives.
std::optional<int> Ownership::grid_axis(ValueId id) const {
  const Instruction& each = primal_[bare(id)];
  for (std::size_t side = 0; each.op == Op::Add && side < 2; ++side) {
    const Instruction& thread = primal_[bare(each.operands[side])];
    if (thread.asks(Special::Thread) &&
        is_product(each.operands[1 - side], Special::Block, Special::BlockDim, thread.axis()))
      return thread.axis();
  }
  return std::nullopt;
}

/// All that it knows of are never negative, so they do not wrap.
Ownership::Coordinate Ownership::coordinate_of(ValueId position) const {
  const Function& function = primal_.function;
  if (const auto known = function.constant(position)) return {.constant = known};
  const ValueId id = bare(primal_[position].op == Op::WrapIndex ? primal_[position].operands[0] : position);
  const Instruction& each = primal_[id];
  if (each.asks(Special::Thread) || each.asks(Special::Block)) return {bit_of(each.special(), each.axis())};
  if (const std::optional<int> axis = grid_axis(id)) return {bits_of(*axis)};
  const Loop* const loop =
      each.op == Op::Parameter && each.type == Repr::I64 ? primal_.loop_at(primal_.home(id)) : nullptr;
  if (loop == nullptr) return {};
  const ValueIds& parameters = function[loop->header].parameters;
  const auto counter = analysis::carried_at(function, primal_.graph, loop->header,
                                            std::ranges::find(parameters, id) - parameters.begin());
  const std::optional<ValueId> step = counter ? analysis::step_of(function, *counter) : std::nullopt;
  if (!counter || !step) return {};
  const auto known = [&](ValueId value) {
    return static_cast<std::int32_t>(std::min<std::uint64_t>(function.constant(value).value_or(-1), UINT32_MAX));
  };
  if (known(counter->first) >= 0 && known(*step) > 0) return {.pass = loop};
  const std::optional<int> axis = grid_axis(counter->first);
  if (axis && is_product(*step, Special::BlockDim, Special::GridDim, *axis)) return {bits_of(*axis), loop};
  return {};
}

/// The same in every thread and pass. A stride is not 0 either, unless the array's own is.
bool Ownership::is_fixed(ValueId measure, bool is_stride, int depth) const {
  constexpr int kDeepest = 12;
  const Instruction& each = primal_[measure];
  if (each.is(kLiteral)) return !is_stride || primal_.function.constant(measure) != 0U;
  if (each.op == Op::Parameter) return primal_.home(measure) == BlockId{};
  return depth < kDeepest && (is_stride ? each.op == Op::Mul : each.is(kComputation)) &&
         std::ranges::all_of(each.operands, [&](ValueId operand) { return is_fixed(operand, is_stride, depth + 1); });
}

/// Absent unless they are all comparable.
std::optional<std::vector<Ownership::Place>> Ownership::places_of(const ValueIds& accesses) const {
  std::vector<Place> places;
  for (const ValueId access : accesses) {
    Place& place = places.emplace_back();
    const auto describe = [&](ValueId id) {
      const auto known = primal_.function.constant(id);
      place.form.emplace_back(known.has_value(), known.value_or(index_of(id)));
    };
    ValueId address = primal_[access].operands[0];
    std::uint64_t part = 0;
    for (; primal_[address].op == Op::Offset; address = primal_[address].operands[0]) {
      const auto steps = primal_.function.constant(primal_[address].operands[1]);
      if (!steps) return std::nullopt;
      part += *steps * primal_[address].bytes();
    }
    place.coordinates.push_back({.constant = part});
    for (; primal_[address].op == Op::Element; address = primal_[address].operands[0]) {
      place.form.emplace_back(true, primal_[address].bytes());
      for (int axis = 0; axis < element_rank(primal_[address]); ++axis) {
        const auto [position, measure, is_picked] = element_axis(primal_[address], axis);
        if (!is_fixed(measure, primal_[address].bytes() == kStrided)) return std::nullopt;
        describe(measure);
        if (is_picked) place.coordinates.push_back(coordinate_of(position));
        if (!is_picked && !primal_.function.constant(position)) return std::nullopt;
        if (!is_picked) describe(position);
      }
    }
    describe(address);
    if (primal_[address].op != Op::Parameter || primal_.home(address) != BlockId{} ||
        place.form != places.front().form || place.coordinates.size() != places.front().coordinates.size())
      return std::nullopt;
  }
  return places;
}

bool Ownership::belong_to_threads(const ValueIds& accesses) const {
  const std::optional<std::vector<Place>> places = places_of(accesses);
  if (!places || places->empty()) return false;
  unsigned told = 0;
  for (std::size_t i = 0; i < places->front().coordinates.size(); ++i) {
    const unsigned specials = places->front().coordinates[i].specials;
    if (std::ranges::all_of(*places, [&](const Place& each) { return each.coordinates[i].specials == specials; }))
      told |= specials;
  }
  return told == needed_;
}

/// Within one pass of each loop.
bool Ownership::may_follow(BlockId first, BlockId second) const {
  std::set<BlockId> seen = {first};
  for (const BlockId block : primal_.graph.order()) {
    for (const BlockId target : primal_.function[block].targets) {
      if (seen.contains(block) && !primal_.graph.is_back_edge(block, target)) seen.insert(target);
    }
  }
  return seen.contains(second);
}

bool Ownership::are_all_apart(const ValueIds& accesses) const {
  const std::optional<std::vector<Place>> places = places_of(accesses);
  if (!places || !belong_to_threads(accesses)) return false;
  for (std::size_t i = 0; i < accesses.size(); ++i) {
    const std::vector<Coordinate>& own = (*places)[i].coordinates;
    const BlockId home = primal_.home(accesses[i]);
    for (const Loop& loop : primal_.loops.all()) {
      if (loop.holds(home) != (std::ranges::count(own, &loop, &Coordinate::pass) > 0)) return false;
    }
    for (std::size_t j = 0; j < i; ++j) {
      const std::vector<Coordinate>& other = (*places)[j].coordinates;
      const auto may_agree = [](const Coordinate& a, const Coordinate& b) {
        return !a.constant || !b.constant || a == b;
      };
      const BlockId theirs = primal_.home(accesses[j]);
      if (std::ranges::equal(own, other, may_agree) &&
          (own != other || may_follow(home, theirs) || may_follow(theirs, home)))
        return false;
    }
  }
  return true;
}

}  // namespace kukri::passes::derivatives
