// Constant folding. Only operations with one exact answer are folded, so folding never changes a result.
#include <algorithm>
#include <cmath>

#include "compiler/ir/builder.hpp"

namespace kukri::ir {
namespace {

using Bits = std::optional<std::uint64_t>;

Bits fold_integers(Op op, Repr type, std::uint64_t a, std::uint64_t b) {
  const std::int64_t x = sign_extend(a, type);
  const std::int64_t y = sign_extend(b, type);
  const auto width = static_cast<std::uint64_t>(bit_width(type));
  const bool undefined_quotient = y == 0 || (y == -1 && a == std::uint64_t{1} << (width - 1));
  const auto rounds_up = [&] { return x % y != 0 && (x < 0) != (y < 0); };
  switch (op) {
    case Op::Add: return a + b;
    case Op::Sub: return a - b;
    case Op::Mul: return a * b;
    case Op::FloorDiv: return undefined_quotient ? 0 : x / y - (rounds_up() ? 1 : 0);
    case Op::FloorMod: return undefined_quotient ? 0 : x % y + (rounds_up() ? y : 0);
    case Op::UDiv: return b == 0 ? 0 : a / b;
    case Op::URem: return b == 0 ? 0 : a % b;
    case Op::And: return a & b;
    case Op::Or: return a | b;
    case Op::Xor: return a ^ b;
    case Op::Shl: return b < width ? a << b : 0;
    case Op::LShr: return b < width ? a >> b : 0;
    case Op::AShr: return x >> std::min(b, width - 1);
    case Op::SMin: return std::min(x, y);
    case Op::SMax: return std::max(x, y);
    case Op::UMin: return std::min(a, b);
    case Op::UMax: return std::max(a, b);
    case Op::WrapIndex: return x < 0 ? a + b : a;
    case Op::Eq: return a == b;
    case Op::Ne: return a != b;
    case Op::SLt: return x < y;
    case Op::SLe: return x <= y;
    case Op::ULt: return a < b;
    case Op::ULe: return a <= b;
    default: return std::nullopt;
  }
}

/// A narrower float's sum, product, quotient or root, computed as a double and rounded, is correctly rounded.
Bits fold_floats(Op op, Repr type, double a, double b) {
  switch (op) {
    case Op::FAdd: return float_bits(a + b, type);
    case Op::FSub: return float_bits(a - b, type);
    case Op::FMul: return float_bits(a * b, type);
    case Op::FDiv: return float_bits(a / b, type);
    case Op::Sqrt: return float_bits(std::sqrt(a), type);
    case Op::FNeg: return float_bits(-a, type);
    case Op::FAbs: return float_bits(std::fabs(a), type);
    case Op::Floor: return float_bits(std::floor(a), type);
    case Op::Ceil: return float_bits(std::ceil(a), type);
    case Op::FTrunc: return float_bits(std::trunc(a), type);
    case Op::FEq: return a == b;
    case Op::FNe: return a != b;
    case Op::FLt: return a < b;
    case Op::FLe: return a <= b;
    default: return std::nullopt;
  }
}

std::uint64_t integer_to_float(Scalar from, std::uint64_t bits, Repr to) {
  const Number number{from, {bits, 0}};
  return to == Repr::F32 ? number.to(Scalar::Float32).bits[0] : float_bits(number.real(), to);
}

Bits fold_constants(const Instruction& instruction, Repr from, std::uint64_t a, std::uint64_t b) {
  const Repr to = instruction.type;
  switch (instruction.op) {
    case Op::Truncate:
    case Op::ZeroExtend:
    case Op::Bitcast: return a;
    case Op::SignExtend: return sign_extend(a, from);
    case Op::SignedToFloat: return integer_to_float(Scalar::Int64, sign_extend(a, from), to);
    case Op::UnsignedToFloat: return integer_to_float(Scalar::UInt64, a, to);
    case Op::FloatToSigned: return saturate(float_value(a, from), to, true);
    case Op::FloatToUnsigned: return saturate(float_value(a, from), to, false);
    case Op::FloatCast: return float_bits(float_value(a, from), to);
    default: break;
  }
  if (is_float(from)) return fold_floats(instruction.op, from, float_value(a, from), float_value(b, from));
  return is_integer(from) ? fold_integers(instruction.op, from, a, b) : std::nullopt;
}

std::optional<ValueId> fold_identity(const Function& function, const Instruction& instruction) {
  const ValueIds& operands = instruction.operands;
  const Bits left = function.constant(operands.front());
  const Bits right = function.constant(operands.back());
  const std::uint64_t ones = zero_extend(~std::uint64_t{0}, function[operands.back()].type);
  const auto neutral = [&](std::uint64_t element) {
    return right == element  ? std::optional(operands.front())
           : left == element ? std::optional(operands.back())
                             : std::nullopt;
  };
  switch (instruction.op) {
    case Op::Add:
    case Op::Or:
    case Op::Xor: return neutral(0);
    case Op::Mul: return left == 0U ? operands.front() : neutral(1);
    case Op::And: return neutral(ones);
    case Op::Sub:
    case Op::Offset: return right == 0U ? std::optional(operands.front()) : std::nullopt;
    case Op::WrapIndex:
      return left && static_cast<std::int64_t>(*left) >= 0 ? std::optional(operands.front()) : std::nullopt;
    case Op::Select:
      if (left || operands[1] == operands[2]) return operands[left == 0U ? 2 : 1];
      return std::nullopt;
    default: return std::nullopt;
  }
}

}  // namespace

std::optional<ValueId> fold(Function& function, const Instruction& instruction) {
  const ValueIds& operands = instruction.operands;
  const bool is_left = instruction.op == Op::Pair || instruction.op == Op::FMinimum || instruction.op == Op::FMaximum;
  if (!instruction.is(kComputation | kAddress) || is_left) return std::nullopt;
  const Bits first = function.constant(operands.front());
  const Bits last = function.constant(operands.back());
  if (first && last && operands.size() <= 2) {
    if (const Bits bits = fold_constants(instruction, function[operands.front()].type, *first, *last)) {
      return function.add({.op = Op::Constant,
                           .type = instruction.type,
                           .imm = static_cast<std::int64_t>(zero_extend(*bits, instruction.type))});
    }
  }
  return fold_identity(function, instruction);
}

}  // namespace kukri::ir
