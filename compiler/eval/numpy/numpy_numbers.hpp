// NumPy's arithmetic on two lanes, which wraps and gives infinities where Python's raises.
#pragma once

#include <bit>

#include "compiler/eval/numpy/float_errors.hpp"
#include "compiler/eval/python/arithmetic.hpp"

namespace kukri::eval {

inline Int operate(ast::BinaryOp op, Int a, Int b) {
  using enum ast::BinaryOp;
  auto bits = static_cast<std::uint64_t>(a);
  const bool shifts_all = b < 0 || b >= 64;
  if (op == Mod || op == FloorDiv) {
    weigh(20);
    if (b == 0) note_float_error();
  }
  switch (op) {
    case Add: return a + b;
    case Sub: return a - b;
    case Mult: return Int{bits * static_cast<std::uint64_t>(b)};
    case Mod: return b == 0 ? 0 : floored_remainder(a, b);
    case FloorDiv: return b == 0 ? 0 : floored_quotient(a, b);
    case LShift: return shifts_all ? 0 : bits << static_cast<int>(b);
    case RShift: return a >> (shifts_all ? 64 : static_cast<int>(b));
    case BitAnd: return a & b;
    case BitOr: return a | b;
    case BitXor: return a ^ b;
    default: break;
  }
  if (b < 0) give_up("NumPy refuses to raise an integer to a negative power");
  weigh(2 * std::bit_width(static_cast<std::uint64_t>(b)));
  std::uint64_t power = 1;
  for (auto rest = static_cast<std::uint64_t>(b); rest > 0; rest /= 2, bits *= bits) power *= rest % 2 == 1 ? bits : 1;
  return power;
}

inline double operate(ast::BinaryOp op, double a, double b) {
  using enum ast::BinaryOp;
  if (op == Mod || op == FloorDiv || (op == Pow && b != 2)) weigh(20);
  if (op == Mod && b == 0) note_float_error();
  switch (op) {
    case Add: return a + b;
    case Sub: return a - b;
    case Mult: return a * b;
    case Div: return a / b;
    case Mod: return b == 0 ? NAN : floored_remainder(a, b);
    case FloorDiv: return b == 0 ? a / b : floored_quotient(a, b);
    default:
      // With AVX-512, NumPy can overflow on its way to an infinite power.
      if (std::isinf(b)) note_float_error();
      return b == 2 ? a * a : std::pow(a, b);
  }
}

inline Complex operate(ast::BinaryOp op, Complex a, Complex b) {
  using enum ast::BinaryOp;
  // NumPy compares the parts.
  if ((op == Div || op == Pow) && (std::isnan(b.real()) || std::isnan(b.imag()))) note_float_error();
  const auto quotient = [](Complex x, Complex y) {
    const auto [numerator, denominator] = smith_fraction(x, y);
    return y == 0.0 ? x / 0.0 : numerator * (1 / denominator);
  };
  switch (op) {
    case Add: return a + b;
    case Sub: return a - b;
    case Mult: return {a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real()};
    case Div: return quotient(a, b);
    default: break;
  }
  weigh(100);
  if (a == 0.0 && !(b.real() > 0 && b.imag() == 0)) note_float_error();
  const std::optional<Complex> power = small_power(a, b);
  return !power ? std::pow(a, b) : b.real() < 0 ? quotient(1, *power) : *power;
}

}  // namespace kukri::eval
