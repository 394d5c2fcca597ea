#include "runtime/support/number_text.hpp"

#include <fmt/core.h>

#include <cmath>

namespace kukri {
namespace {

/// fmt's shortest form is Python's, but for the ".0" of a whole number.
template <class Float>
std::string shortest(Float value) {
  return std::isnan(value) ? "nan" : fmt::format("{}", value);
}

std::string with_point(const std::string& text) {
  return text.find_first_of(".en") == std::string::npos ? text + ".0" : text;
}

}  // namespace

std::string float_repr(double value) { return with_point(shortest(value)); }

std::string float32_repr(float value) { return with_point(shortest(value)); }

std::string complex_repr(std::complex<double> value) {
  std::string imag = shortest(value.imag()) + "j";
  if (value.real() == 0 && !std::signbit(value.real())) return imag;
  return "(" + shortest(value.real()) + (imag.starts_with('-') ? "" : "+") + imag + ")";
}

}  // namespace kukri
