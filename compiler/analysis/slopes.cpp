#include "compiler/analysis/slopes.hpp"

#include <algorithm>

namespace kukri::analysis {

using namespace ir;

namespace {

/// `a + times * b`, unless that is too steep for the next product to be safe.
std::optional<Slope> combined(const Slope& a, std::int64_t times, const Slope& b) {
  const Slope sum{a.thread + times * b.thread, a.block + times * b.block, a.has_rest || b.has_rest, true};
  return std::max(std::abs(sum.thread), std::abs(sum.block)) <= rt::kModest ? std::optional(sum) : std::nullopt;
}

}  // namespace

Slopes::Slopes(const Function& function, const FlowGraph& graph, int axis, const rt::Extents& block)
    : function_(function), axis_(axis), block_(block), slopes_(function.values.size()) {
  for (const BlockId where : graph.order()) {
    for (const ValueId parameter : function[where].parameters)
      slopes_[index_of(parameter)].has_rest = where != BlockId{};
    for (const ValueId id : function[where].body) {
      const Instruction& each = function[id];
      const bool is_flat = !each.asks(Special::Lane) && each.effect() != Effect::Write && each.op != Op::Local &&
                           std::ranges::all_of(each.operands, [&](ValueId operand) { return step(operand) == 0; });
      slopes_[index_of(id)] = linear(each).value_or(Slope{.has_rest = !is_flat});
    }
  }
}

std::optional<std::int64_t> Slopes::step(ValueId value) const {
  return (*this)[value].has_rest ? std::nullopt : std::optional((*this)[value].thread);
}

/// A modest constant, or the block's extent.
std::optional<std::int64_t> Slopes::factor(ValueId value) const {
  const Instruction& each = function_[value];
  if (each.op == Op::Constant && each.bits() <= rt::kModest) return each.bits();
  const bool widens = each.op == Op::SignExtend || each.op == Op::ZeroExtend;
  const Instruction& narrow = widens ? function_[each.operands.front()] : each;
  return narrow.asks(Special::BlockDim) ? std::optional(block_[narrow.axis()]) : std::nullopt;
}

std::optional<Slope> Slopes::linear(const Instruction& each) const {
  const auto operand = [&](std::size_t i) { return (*this)[each.operands[i]]; };
  if (each.asks(Special::Thread, axis_)) return Slope{.thread = 1, .is_linear = true};
  if (each.asks(Special::Block, axis_)) return Slope{.block = 1, .is_linear = true};
  if (each.op == Op::Offset && each.bytes() <= rt::kModest) return combined(operand(0), each.bytes(), operand(1));
  if (each.op == Op::SignExtend || each.op == Op::ZeroExtend) {
    // A narrower value has a slope only if it has not wrapped, but it may be negative.
    const Instruction& narrow = function_[each.operands.front()];
    const bool keeps_value = narrow.op == Op::Special || (each.op == Op::SignExtend && narrow.type == Repr::I32);
    return keeps_value ? combined({}, 1, operand(0)) : std::nullopt;
  }
  // Sums and products of 64 bits wrap alike however they are made up.
  if (!each.is(kPolynomial) || (each.type != Repr::I64 && !each.never_overflows())) return std::nullopt;
  if (each.op != Op::Mul) return combined(operand(0), each.op == Op::Add ? 1 : -1, operand(1));
  for (const std::size_t side : {0, 1}) {
    if (const std::optional<std::int64_t> times = factor(each.operands[side]))
      return combined({}, *times, operand(1 - side));
  }
  return std::nullopt;
}

}  // namespace kukri::analysis
