#include "compiler/analysis/interval.hpp"

#include <bit>

namespace kukri::analysis {
namespace {

using ir::Op;
using Bound = Interval::Bound;

/// Past every type's range, so that nothing fits it.
constexpr Interval kAnything = {-(Bound{1} << 100), Bound{1} << 100};

Interval product(const Interval& a, const Interval& b) {
  const auto [low, high] = std::minmax({a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high});
  return {low, high};
}

Bound floor_quotient(Bound a, Bound positive) { return a / positive - (a % positive < 0 ? 1 : 0); }

Interval quotient(const Interval& a, const Interval& b) {
  const Bound largest = std::max(-a.low, a.high);
  if (b.low < 0) return {-largest, largest};
  const Bound least = std::max<Bound>(b.low, 1);
  const Bound most = std::max<Bound>(b.high, 1);
  const Interval result = {floor_quotient(a.low, a.low < 0 ? least : most),
                           floor_quotient(a.high, a.high < 0 ? most : least)};
  return b.low == 0 ? result.join({0, 0}) : result;
}

Interval remainder(const Interval& a, const Interval& b) {
  const Interval result = {std::min<Bound>(b.low + 1, 0), std::max<Bound>(b.high - 1, 0)};
  return a.low >= 0 && b.low >= 0 ? result.meet({0, a.high}) : result;
}

Interval bitwise(Op op, const Interval& a, const Interval& b) {
  if (op == Op::And && (a.low >= 0 || b.low >= 0))
    return {0, a.low < 0 ? b.high : b.low < 0 ? a.high : std::min(a.high, b.high)};
  if (a.is_single() && b.is_single() && op == Op::Xor) return {a.low ^ b.low, a.low ^ b.low};
  const Bound largest = std::max({a.high, b.high, ~a.low, ~b.low});
  const Bound ones = (Bound{1} << std::bit_width(static_cast<std::uint64_t>(largest))) - 1;
  if (a.low < 0 || b.low < 0) return {~ones, ones};
  return {op == Op::Or ? std::max(a.low, b.low) : 0, ones};
}

Interval shifted(Op op, const Interval& a, const Interval& count, int width) {
  const bool counted = count.is_within({0, std::min(width - 1, 62)});
  if (op == Op::Shl) return counted ? product(a, {Bound{1} << count.low, Bound{1} << count.high}) : kAnything;
  if (op == Op::LShr && a.low < 0) return counted ? Interval{0, ((Bound{1} << width) - 1) >> count.low} : kAnything;
  return counted ? quotient(a, {Bound{1} << count.low, Bound{1} << count.high}) : a.join({0, 0});
}

Interval comparison(Op op, const Interval& a, const Interval& b) {
  const bool is_unsigned = op == Op::ULt || op == Op::ULe;
  if (is_unsigned && (a.low < 0 || b.low < 0)) return {0, 1};
  if (op == Op::Eq || op == Op::Ne) {
    const Interval equal = {a.is_single() && a == b ? 1 : 0, a.meet(b).is_empty() ? 0 : 1};
    return op == Op::Eq ? equal : Interval{1 - equal.high, 1 - equal.low};
  }
  const int gap = op == Op::SLt || op == Op::ULt ? 1 : 0;
  return {a.high + gap <= b.low ? 1 : 0, a.low + gap <= b.high ? 1 : 0};
}

Interval wrapped_index(const Interval& index, const Interval& extent) {
  if (index.low >= 0) return index;
  const Interval negative = {index.low + extent.low, std::min<Bound>(index.high, -1) + extent.high};
  return negative.join(index.meet({0, index.high}));
}

}  // namespace

Interval Interval::whole(Repr type) {
  if (type == Repr::I1) return {0, 1};
  const Bound half = Bound{1} << (is_integer(type) ? bit_width(type) - 1 : 63);
  return {-half, half - 1};
}

Interval Interval::join(const Interval& other) const {
  if (is_empty() || other.is_empty()) return is_empty() ? other : *this;
  return {std::min(low, other.low), std::max(high, other.high)};
}

Interval unwrapped_result(const ir::Instruction& instruction, Repr from, const std::vector<Interval>& operands) {
  const Op op = instruction.op;
  if (operands.empty() || !is_integer(from)) return kAnything;
  const Interval& a = operands.front();
  const Interval& b = operands.back();
  const bool natural = a.low >= 0 && b.low >= 0;
  // An i1's bounds are not its signed value, so only these apply to one.
  if (from == Repr::I1 && op != Op::Select && op != Op::ZeroExtend && !has_trait(op, ir::kBitwise)) return kAnything;
  switch (op) {
    case Op::UAddSat: return natural ? Interval{a.low + b.low, a.high + b.high} : kAnything;
    case Op::Add:
    case Op::SAddSat: return {a.low + b.low, a.high + b.high};
    case Op::Sub: return {a.low - b.high, a.high - b.low};
    case Op::Mul: return product(a, b);
    case Op::FloorDiv: return quotient(a, b);
    case Op::FloorMod: return remainder(a, b);
    case Op::UDiv: return natural ? quotient(a, b) : kAnything;
    case Op::URem: return b.low >= 0 ? remainder(a, b) : kAnything;
    case Op::And:
    case Op::Or:
    case Op::Xor: return bitwise(op, a, b);
    case Op::Shl:
    case Op::AShr:
    case Op::LShr: return shifted(op, a, b, bit_width(from));
    case Op::SMin:
    case Op::UMin:
      if (natural || op == Op::SMin) return {std::min(a.low, b.low), std::min(a.high, b.high)};
      return b.low >= 0 ? Interval{0, b.high} : kAnything;
    case Op::SMax:
    case Op::UMax:
      return natural || op == Op::SMax ? Interval{std::max(a.low, b.low), std::max(a.high, b.high)} : kAnything;
    case Op::WrapIndex: return wrapped_index(a, b);
    case Op::PopCount:
    case Op::LeadingZeros:
    case Op::TrailingZeros: return {0, bit_width(from)};
    case Op::Eq:
    case Op::Ne:
    case Op::SLt:
    case Op::SLe:
    case Op::ULt:
    case Op::ULe: return comparison(op, a, b);
    case Op::Truncate:
    case Op::SignExtend: return a;
    case Op::ZeroExtend: return natural ? a : Interval{0, (Bound{1} << bit_width(from)) - 1};
    case Op::Select: return a.is_single() ? operands[a.low != 0 ? 1 : 2] : operands[1].join(b);
    default: return kAnything;
  }
}

}  // namespace kukri::analysis
