#include "compiler/analysis/ranges.hpp"

#include "compiler/analysis/counting.hpp"

namespace kukri::analysis {

using namespace ir;

namespace {

/// These keep the cost linear for a value that a long chain of `elif`s tests.
constexpr std::size_t kConditionsOfOneValue = 24;
constexpr int kConditionDepth = 4;
constexpr int kSweeps = 24;
constexpr int kNarrowingSweeps = 2;

Interval restricted(Interval value, Op op, const Interval& other, bool reversed) {
  if (op == Op::Eq) return value.meet(other);
  if (op == Op::Ne) {
    if (other.is_single() && value.low == other.low) ++value.low;
    if (other.is_single() && value.high == other.low) --value.high;
    return value;
  }
  const int gap = op == Op::SLt || op == Op::ULt ? 1 : 0;
  const bool is_signed = op == Op::SLt || op == Op::SLe;
  if (reversed)
    return is_signed || (value.low >= 0 && other.low >= 0) ? value.meet({other.low + gap, value.high}) : value;
  return is_signed || other.low >= 0 ? value.meet({is_signed ? value.low : 0, other.high - gap}) : value;
}

}  // namespace

Assumptions::Assumptions() {
  const auto each_axis = [this](Special which, int low, std::array<int, 3> counts) {
    for (int axis = 0; axis < 3; ++axis)
      specials[special_code(which, axis)] = {low, Interval::Bound{counts[axis]} - 1 + low};
  };
  for (const int low : {0, 1}) {
    each_axis(low == 0 ? Special::Thread : Special::BlockDim, low, {1024, 1024, 64});
    each_axis(low == 0 ? Special::Block : Special::GridDim, low, {INT32_MAX, 65535, 65535});
  }
  specials[special_code(Special::Lane)] = {0, rt::cpu::kWarpSize - 1};
  specials[special_code(Special::DynamicSharedBytes)] = {0, 1 << 24};
}

Ranges::Ranges(const Function& function, const Assumptions& assumptions)
    : function_(function),
      assumptions_(assumptions),
      graph_(function),
      intervals_(function.values.size()),
      conditions_(function.values.size()) {
  for (std::size_t i = 0; i < function.parameters().size(); ++i) {
    const ValueId parameter = function.parameters()[i];
    const Interval whole = Interval::whole(function[parameter].type);
    intervals_[index_of(parameter)] = assumptions.parameters.empty() ? whole : whole.meet(assumptions.parameters[i]);
  }
  for (const BlockId id : graph_.order()) {
    const Block& block = function[id];
    find_progressions(id);
    const Instruction& end = function[block.body.back()];
    for (std::size_t side = 0; end.op == Op::Branch && side < 2; ++side) {
      if (graph_.predecessors(block.targets[side]).size() == 1)
        learn(end.operands.front(), side == 0, block.targets[side], 0);
    }
  }
  int sweeps = 0;
  while (sweep(true)) {
    if (++sweeps != kSweeps) continue;
    // Bounds that are still creeping along a chain of variables are given up, all at once.
    for (const BlockId id : std::span(graph_.order()).subspan(1)) {
      for (const ValueId parameter : function[id].parameters)
        intervals_[index_of(parameter)] = Interval::whole(function[parameter].type);
    }
  }
  for (int i = 0; sweeps > 1 && i < kNarrowingSweeps; ++i) sweep(false);
}

void Ranges::find_progressions(BlockId header) {
  for (std::size_t i = 0; i < function_[header].parameters.size(); ++i) {
    const std::optional<Carried> counter = carried_at(function_, graph_, header, i);
    const std::optional<ValueId> added = counter ? step_of(function_, *counter) : std::nullopt;
    if (!counter || !added) continue;
    const Instruction& next = function_[counter->next];
    if (next.op == Op::Add && !next.never_overflows()) continue;
    const std::optional<std::uint64_t> first = function_.constant(counter->first);
    const std::int64_t step = sign_extend(function_.constant(*added).value_or(0), next.type);
    if (first && step > 1) progressions_[counter->parameter] = {sign_extend(*first, next.type), step};
  }
}

void Ranges::learn(ValueId condition, bool holds, BlockId from, int depth) {
  const Instruction& test = function_[condition];
  if (depth > kConditionDepth || test.operands.size() != 2) return;
  const ValueId left = test.operands[0];
  const ValueId right = test.operands[1];
  if (test.op == Op::Xor && function_.constant(right) == 1U) return learn(left, !holds, from, depth + 1);
  if (test.op == (holds ? Op::And : Op::Or)) {
    for (const ValueId part : test.operands) learn(part, holds, from, depth + 1);
  }
  if (!test.is(kComparison) || !is_integer(function_[left].type) || function_[left].type == Repr::I1) return;
  // Where a comparison fails, its partner holds with the operands swapped.
  static constexpr Op kPartners[] = {Op::Ne, Op::Eq, Op::SLe, Op::SLt, Op::ULe, Op::ULt};
  const Op op = holds ? test.op : kPartners[static_cast<int>(test.op) - static_cast<int>(Op::Eq)];
  const auto note = [&](ValueId value, ValueId other, bool reversed) {
    if (conditions_[index_of(value)].size() < kConditionsOfOneValue)
      conditions_[index_of(value)].push_back({from, op, other, reversed});
  };
  note(left, right, !holds);
  note(right, left, holds);
}

Interval Ranges::of(ValueId value) const {
  const Instruction& instruction = function_[value];
  if (!is_integer(instruction.type)) return Interval::whole(instruction.type);
  if (instruction.op != Op::Constant) return intervals_[index_of(value)];
  const std::int64_t number = instruction.type == Repr::I1 ? static_cast<std::int64_t>(instruction.bits())
                                                           : sign_extend(instruction.bits(), instruction.type);
  return {number, number};
}

Interval Ranges::at(ValueId value, BlockId block) const {
  Interval interval = of(value);
  if (function_[value].is(kLiteral)) return interval;
  for (const Condition& condition : conditions_[index_of(value)]) {
    if (interval.is_empty() || !graph_.dominates(condition.from, block)) continue;
    const Interval other = of(condition.other);
    interval = other.is_empty() ? other : restricted(interval, condition.op, other, condition.reversed);
  }
  // `range(0, 32, 8)` stops at 24.
  const auto counted = function_[value].op == Op::Parameter ? progressions_.find(value) : progressions_.end();
  if (counted != progressions_.end() && interval.high >= counted->second.first &&
      interval.high < Interval::whole(function_[value].type).high)
    interval.high -= (interval.high - counted->second.first) % counted->second.step;
  return interval.is_empty() ? Interval() : interval;
}

std::vector<Interval> Ranges::operands_at(const Instruction& instruction, BlockId block) const {
  std::vector<Interval> operands;
  for (const ValueId operand : instruction.operands) operands.push_back(at(operand, block));
  return operands;
}

bool Ranges::never_wraps(const Instruction& instruction, BlockId block) const {
  const std::vector<Interval> operands = operands_at(instruction, block);
  return std::ranges::none_of(operands, &Interval::is_empty) &&
         unwrapped_result(instruction, function_[instruction.operands.front()].type, operands).fits(instruction.type);
}

bool Ranges::is_index_below(ValueId index, ValueId extent, BlockId block) const {
  const auto says_so = [&](const Condition& each) {
    return each.op == Op::SLt && !each.reversed && each.other == extent && graph_.dominates(each.from, block);
  };
  return std::ranges::any_of(conditions_[index_of(index)], says_so) && at(index, block).is_natural();
}

Interval Ranges::evaluate(const Instruction& instruction, BlockId block) const {
  if (instruction.op == Op::Special) return assumptions_.specials[instruction.special_code()];
  const Interval whole = Interval::whole(instruction.type);
  if (!instruction.is(kComputation)) return whole;
  const std::vector<Interval> operands = operands_at(instruction, block);
  if (std::ranges::any_of(operands, &Interval::is_empty)) return {};
  const Interval result = unwrapped_result(instruction, function_[instruction.operands.front()].type, operands);
  if (instruction.op == Op::SAddSat)
    return {std::clamp(result.low, whole.low, whole.high), std::clamp(result.high, whole.low, whole.high)};
  return result.is_within(whole) ? result : whole;
}

Interval Ranges::incoming(BlockId block, std::size_t position) const {
  Interval all;
  for (const BlockId from : graph_.predecessors(block))
    all = all.join(at(function_[function_[from].body.back()].operands[position], from));
  return all;
}

/// Returns whether anything changed. With `widen`, a bound that moves at a loop's header goes to its type's limit.
bool Ranges::sweep(bool widen) {
  bool changed = false;
  const auto set = [&](ValueId value, const Interval& interval) {
    changed = changed || intervals_[index_of(value)] != interval;
    intervals_[index_of(value)] = interval;
  };
  for (const BlockId id : graph_.order()) {
    const Block& block = function_[id];
    const bool widens = widen && std::ranges::any_of(graph_.predecessors(id),
                                                     [&](BlockId from) { return graph_.is_back_edge(from, id); });
    for (std::size_t i = 0; id != BlockId{} && i < block.parameters.size(); ++i) {
      const ValueId parameter = block.parameters[i];
      if (!is_integer(function_[parameter].type)) continue;
      const Interval old = of(parameter);
      const Interval whole = Interval::whole(function_[parameter].type);
      const Interval now = incoming(id, i).join(widens ? old : Interval());
      set(parameter, widens && !old.is_empty() ? Interval{now.low < old.low ? whole.low : now.low,
                                                          now.high > old.high ? whole.high : now.high}
                                               : now);
    }
    for (const ValueId value : block.body) {
      if (is_integer(function_[value].type)) set(value, evaluate(function_[value], id));
    }
  }
  return changed;
}

}  // namespace kukri::analysis
