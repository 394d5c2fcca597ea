// The arithmetic that Python and NumPy do alike.
#pragma once

#include <cmath>

#include "compiler/eval/interpreter/budget.hpp"
#include "compiler/eval/python/operators.hpp"

namespace kukri::eval {

inline bool is_numeric(const Value& value) { return value.is<Int>() || value.number().has_value(); }
/// Of one of Python's numbers.
inline Complex complex_of(const Value& value) {
  return value.is<Complex>() ? *value.as<Complex>() : Complex(require_real(value));
}

/// The C library's remainders take a step for each bit of the quotient.
inline void weigh_remainder(double a, double b) {
  if (std::isfinite(a) && std::isfinite(b) && a != 0 && b != 0)
    weigh(Cost{3} * std::max(0, std::ilogb(a) - std::ilogb(b)));
}

/// `std::fmod`, which takes a step for each bit of the quotient where this takes one in all.
inline double truncated_remainder(double a, double b) {
  const double quotient = std::trunc(a / b);
  if (!(std::fabs(quotient) < 0x1p52) || !std::isfinite(b)) {
    weigh_remainder(a, b);
    return std::fmod(a, b);
  }
  // The division may have rounded up to a whole number. Either way each step is exact.
  const double rest = std::fma(-std::fabs(quotient), std::fabs(b), std::fabs(a));
  return std::copysign(rest < 0 ? rest + std::fabs(b) : rest, a);
}

// `%` and `//`, by a divisor that is not zero.

inline Int floored_remainder(Int a, Int b) {
  const Int rest = a % b;
  return rest != 0 && (a < 0) != (b < 0) ? rest + b : rest;
}

inline Int floored_quotient(Int a, Int b) {
  const Int quotient = a / b;
  return quotient * b != a && (a < 0) != (b < 0) ? quotient - 1 : quotient;
}

inline double floored_remainder(double a, double b) {
  const double rest = truncated_remainder(a, b);
  return rest == 0 ? std::copysign(0.0, b) : (rest < 0) != (b < 0) ? rest + b : rest;
}

inline double floored_quotient(double a, double b) {
  const double rest = truncated_remainder(a, b);
  const double nearly = (a - rest) / b - (rest != 0 && (rest < 0) != (b < 0) ? 1 : 0);
  const double below = std::floor(nearly);
  return nearly == 0 ? std::copysign(0.0, a / b) : nearly - below > 0.5 ? below + 1 : below;
}

/// Smith's division, as a numerator and a real denominator. Python divides them, and NumPy multiplies by the inverse.
inline std::pair<Complex, double> smith_fraction(Complex a, Complex b) {
  if (std::fabs(b.real()) >= std::fabs(b.imag())) {
    const double ratio = b.imag() / b.real();
    return {{a.real() + a.imag() * ratio, a.imag() - a.real() * ratio}, b.real() + b.imag() * ratio};
  }
  const double ratio = b.real() / b.imag();
  return {{a.real() * ratio + a.imag(), a.imag() * ratio - a.real()}, b.real() * ratio + b.imag()};
}

/// The base to the exponent's magnitude, where that is small and whole. Multiplying keeps `1j ** 2` exact.
inline std::optional<Complex> small_power(Complex base, Complex exponent) {
  const double count = std::fabs(exponent.real());
  if (exponent.imag() != 0 || count > 100 || count != std::floor(count)) return std::nullopt;
  Complex result = 1;
  for (int rest = static_cast<int>(count); rest > 0; rest /= 2, base *= base) {
    if (rest % 2 == 1) result *= base;
  }
  return result;
}

}  // namespace kukri::eval
