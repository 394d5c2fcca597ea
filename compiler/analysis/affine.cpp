#include "compiler/analysis/affine.hpp"

#include <numeric>

namespace kukri::analysis {

using namespace ir;

namespace {

/// Forms with larger numbers are given up, so that a product of two never overflows.
constexpr std::int64_t kLargest = std::int64_t{1} << 31;
constexpr std::size_t kMostUniformTerms = 8;
constexpr int kDeepest = 8;

const Interval kAnything = Interval::whole(Repr::I64);

bool is_small(std::int64_t number) { return number > -kLargest && number < kLargest; }

bool is_small(const Affine& form) {
  const auto small = [](std::int64_t number) { return is_small(number); };
  return std::ranges::all_of(form.slopes, small) && small(form.constant) && small(form.drift.unit) &&
         form.uniform.size() <= kMostUniformTerms &&
         std::ranges::all_of(form.uniform, [&](const auto& term) { return small(term.second); });
}

Drift sum(const Drift& a, const Drift& b) {
  const Interval range{a.range.low + b.range.low, a.range.high + b.range.high};
  return {std::gcd(a.unit, b.unit), a.block_axes & b.block_axes, range.is_within(kAnything) ? range : kAnything};
}

Affine sum(Affine a, const Affine& b) {
  for (std::size_t i = 0; i < a.slopes.size(); ++i) a.slopes[i] += b.slopes[i];
  a.constant += b.constant;
  for (const auto& [value, factor] : b.uniform) {
    a.uniform[value] += factor;
    if (a.uniform[value] == 0) a.uniform.erase(value);
  }
  a.drift = sum(a.drift, b.drift);
  return a;
}

Affine scaled(Affine form, std::int64_t factor) {
  if (factor == 0) return {};
  for (std::int64_t& slope : form.slopes) slope *= factor;
  form.constant *= factor;
  for (auto& term : form.uniform) term.second *= factor;
  form.drift.unit *= std::abs(factor);
  const auto [low, high] = std::minmax({form.drift.range.low * factor, form.drift.range.high * factor});
  form.drift.range = Interval{low, high}.is_within(kAnything) ? Interval{low, high} : kAnything;
  return form;
}

std::optional<std::int64_t> small_constant(const Function& function, ValueId value) {
  const std::optional<std::uint64_t> bits = function.constant(value);
  if (!bits || function[value].type == Repr::I1) return std::nullopt;
  const std::int64_t number = sign_extend(*bits, function[value].type);
  return is_small(number) ? std::optional(number) : std::nullopt;
}

/// Its place among the Coordinates, if it reads one of them.
std::optional<std::size_t> coordinate_of(const Instruction& each) {
  if (each.asks(Special::Lane)) return 3;
  return each.asks(Special::Thread) ? std::optional<std::size_t>(each.axis()) : std::nullopt;
}

/// A loop's counter saturates only once it has passed the loop's end.
bool adds(Op op) { return op == Op::Add || op == Op::SAddSat || op == Op::UAddSat; }

}  // namespace

AffineForms::AffineForms(const Function& function, const Ranges& ranges, bool is_kernel,
                         const std::function<bool(const Instruction&)>& is_steady)
    : function_(function), ranges_(ranges), uniform_(function.values.size()), forms_(function.values.size()) {
  for (const ValueId parameter : function.parameters()) uniform_[index_of(parameter)] = is_kernel;
  for (const BlockId block : ranges.graph().order()) {
    const ValueIds& parameters = function[block].parameters;
    for (std::size_t i = 0; block != BlockId{} && i < parameters.size(); ++i) {
      if (is_integer(function[parameters[i]].type)) forms_[index_of(parameters[i])] = counter(block, i);
    }
    for (const ValueId id : function[block].body) {
      const Instruction& each = function[id];
      uniform_[index_of(id)] =
          (each.op == Op::Load ? is_steady(each) : is_pure(function, each) && !coordinate_of(each)) &&
          std::ranges::all_of(each.operands, [&](ValueId operand) { return is_uniform(operand); });
      if (!is_integer(each.type)) continue;
      const Affine form = evaluate(id, block);
      forms_[index_of(id)] = is_small(form) ? form : opaque(id);
    }
  }
}

Affine AffineForms::at(ValueId value, BlockId block) const {
  if (const std::optional<std::int64_t> number = small_constant(function_, value)) return {.constant = *number};
  Affine form = forms_[index_of(value)].value_or(Affine());
  if (!forms_[index_of(value)]) form = opaque(value);
  const Interval range = ranges_.at(value, block);
  if (form.drift.unit != 0 && form.slopes == Coordinates() && form.uniform.empty() && !range.is_empty())
    form.drift.range = {range.low - form.constant, range.high - form.constant};
  return form;
}

Affine AffineForms::opaque(ValueId value) const {
  if (is_uniform(value)) return {.uniform = {{value, 1}}};
  return {.drift = divisors(value, 0)};
}

Affine AffineForms::evaluate(ValueId value, BlockId block) const {
  const Instruction& each = function_[value];
  if (const std::optional<std::size_t> coordinate = coordinate_of(each)) {
    Affine form;
    form.slopes[*coordinate] = 1;
    return form;
  }
  // Narrower integers wrap within a warp's reach.
  if (bit_width(each.type) < 32 || each.operands.empty()) return opaque(value);
  const ValueId left = each.operands.front();
  const ValueId right = each.operands.back();
  if (adds(each.op)) return sum(at(left, block), at(right, block));
  const std::optional<std::int64_t> factor = small_constant(function_, right);
  switch (each.op) {
    case Op::Sub: return sum(at(left, block), scaled(at(right, block), -1));
    case Op::Mul:
      if (factor) return scaled(at(left, block), *factor);
      if (const std::optional<std::int64_t> first = small_constant(function_, left))
        return scaled(at(right, block), *first);
      break;
    case Op::Shl:
      if (factor && *factor >= 0 && *factor < 31) return scaled(at(left, block), std::int64_t{1} << *factor);
      break;
    case Op::SignExtend:
      if (function_[left].type != Repr::I1) return at(left, block);
      break;
    case Op::ZeroExtend:
      if (ranges_.at(left, block).is_natural()) return at(left, block);
      break;
    case Op::Truncate:
      if (ranges_.at(left, block).fits(each.type)) return at(left, block);
      break;
    default: break;
  }
  return opaque(value);
}

/// A block's parameter. If a loop only adds to it, it is its first value and a multiple of the steps.
Affine AffineForms::counter(BlockId header, std::size_t position) const {
  const ValueId parameter = function_[header].parameters[position];
  std::optional<Affine> first;
  Drift steps;
  for (const BlockId from : ranges_.graph().predecessors(header)) {
    const ValueId given = function_[function_[from].body.back()].operands[position];
    if (ranges_.graph().is_back_edge(from, header)) {
      const std::optional<Drift> step = distance(parameter, given, 0);
      if (!step) return opaque(parameter);
      steps = sum(steps, *step);
    } else if (first) {
      return opaque(parameter);
    } else {
      first = at(given, from);
    }
  }
  if (!first || bit_width(function_[parameter].type) < 32) return opaque(parameter);
  return sum(*first, {.drift = steps});
}

/// What has been added to `from` to make `to`, if that is how it is made.
std::optional<Drift> AffineForms::distance(ValueId from, ValueId to, int depth) const {
  if (from == to) return Drift();
  const Instruction& each = function_[to];
  if (depth == kDeepest || (!adds(each.op) && each.op != Op::Sub)) return std::nullopt;
  for (std::size_t side = 0; side < (each.op == Op::Sub ? 1U : 2U); ++side) {
    if (const std::optional<Drift> so_far = distance(from, each.operands[side], depth + 1))
      return sum(*so_far, divisors(each.operands[1 - side], 0));
  }
  return std::nullopt;
}

/// What a value is a multiple of, to judge by how it is made.
Drift AffineForms::divisors(ValueId value, int depth) const {
  const Drift anything{1, 0, kAnything};
  if (const std::optional<std::int64_t> number = small_constant(function_, value))
    return *number == 0 ? Drift() : Drift{std::abs(*number), 0, kAnything};
  const Instruction& each = function_[value];
  if (each.asks(Special::BlockDim)) return {1, 1U << each.axis(), kAnything};
  if (depth == kDeepest || bit_width(each.type) < 32) return anything;
  const auto operand = [&](std::size_t i) { return divisors(each.operands[i], depth + 1); };
  if (each.op == Op::SignExtend) return operand(0);
  if (each.op == Op::Add || each.op == Op::Sub) return sum(operand(0), operand(1));
  if (each.op != Op::Mul) return anything;
  const Drift a = operand(0);
  const Drift b = operand(1);
  return {is_small(a.unit * b.unit) ? a.unit * b.unit : a.unit, a.block_axes | b.block_axes, kAnything};
}

}  // namespace kukri::analysis
