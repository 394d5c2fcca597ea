#include "compiler/values/math_functions.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace kukri::values {
namespace {

using enum MathFunction::Trait;
using Complex = std::complex<double>;

double radians(double x) { return x * (std::numbers::pi / 180); }
double degrees(double x) { return x * (180 / std::numbers::pi); }

constexpr MathFunction kFunctions[] = {
    // Name, parameters, documentation, library name, NumPy's names, traits, and the evaluator's functions.
    {"sin", "(x)", "Sine.", "sin", "sin", kFastForm | kKeepsHalf | kInCmath, std::sin, nullptr,
     [](const Complex& z) { return std::sin(z); }},
    {"cos", "(x)", "Cosine.", "cos", "cos", kFastForm | kKeepsHalf | kInCmath, std::cos, nullptr,
     [](const Complex& z) { return std::cos(z); }},
    {"tan", "(x)", "Tangent.", "tan", "tan", kFastForm | kInCmath, std::tan},
    {"asin", "(x)", "Inverse sine.", "asin", "arcsin", kInCmath, std::asin},
    {"acos", "(x)", "Inverse cosine.", "acos", "arccos", kInCmath, std::acos},
    {"atan", "(x)", "Inverse tangent.", "atan", "arctan", kInCmath, std::atan},
    {"sinh", "(x)", "Hyperbolic sine.", "sinh", "sinh", kInCmath, std::sinh},
    {"cosh", "(x)", "Hyperbolic cosine.", "cosh", "cosh", kInCmath, std::cosh},
    {"tanh", "(x)", "Hyperbolic tangent.", "tanh", "tanh", kFastForm | kKeepsHalf | kInCmath, std::tanh},
    {"asinh", "(x)", "Inverse hyperbolic sine.", "asinh", "arcsinh", kInCmath, std::asinh},
    {"acosh", "(x)", "Inverse hyperbolic cosine.", "acosh", "arccosh", kInCmath, std::acosh},
    {"atanh", "(x)", "Inverse hyperbolic tangent.", "atanh", "arctanh", kInCmath, std::atanh},
    {"exp", "(x)", "e to the x.", "exp", "exp", kFastForm | kKeepsHalf | kInCmath, std::exp, nullptr,
     [](const Complex& z) { return std::exp(z); }},
    {"exp2", "(x)", "2 to the x.", "exp2", "exp2", kKeepsHalf | kComplexUfunc, std::exp2},
    {"expm1", "(x)", "exp(x) - 1, accurate near 0.", "expm1", "expm1", kComplexUfunc, std::expm1},
    {"log", "(x, base=None)", "Logarithm, natural or to a base.", "log", "log", kFastForm | kKeepsHalf | kInCmath,
     std::log, nullptr, [](const Complex& z) { return std::log(z); }},
    {"log2", "(x)", "Logarithm to base 2.", "log2", "log2", kFastForm | kKeepsHalf | kComplexUfunc, std::log2},
    {"log10", "(x)", "Logarithm to base 10.", "log10", "log10", kFastForm | kKeepsHalf | kInCmath, std::log10},
    {"log1p", "(x)", "log(1 + x), accurate near 0.", "log1p", "log1p", kComplexUfunc, std::log1p},
    {"erf", "(x)", "Error function.", "erf", "", 0, std::erf},
    {"erfc", "(x)", "1 - erf(x).", "erfc", "", 0, std::erfc},
    {"gamma", "(x)", "Gamma function.", "tgamma"},
    {"lgamma", "(x)", "Logarithm of the gamma function's magnitude.", "lgamma"},
    {"cbrt", "(x)", "Cube root.", "cbrt", "cbrt", 0, std::cbrt},
    {"sqrt", "(x)", "Square root, correctly rounded.", "", "sqrt", kInCmath, std::sqrt, nullptr,
     [](const Complex& z) { return std::sqrt(z); }},
    {"fabs", "(x)", "Magnitude, as a float.", "", "fabs", 0, std::fabs},
    {"degrees", "(x)", "Radians to degrees.", "", "degrees rad2deg", 0, degrees},
    {"radians", "(x)", "Degrees to radians.", "", "radians deg2rad", 0, radians},
    {"floor", "(x)", "Rounds down, to a float."},
    {"ceil", "(x)", "Rounds up, to a float."},
    {"trunc", "(x)", "Rounds toward zero, to a float."},
    {"isnan", "(x)", "Whether x is a NaN."},
    {"isinf", "(x)", "Whether x is infinite."},
    {"isfinite", "(x)", "Whether x is neither infinite nor a NaN."},
    {"frexp", "(x)", "The mantissa, and the exponent as an int32.", "frexp"},
    {"modf", "(x)", "The fractional and the whole part.", "modf"},

    {"atan2", "(y, x)", "The angle of the point (x, y).", "atan2", "arctan2", 0, nullptr, std::atan2},
    {"hypot", "(*coordinates)", "A point's distance from the origin.", "hypot", "hypot", 0, nullptr, std::hypot},
    {"copysign", "(x, y)", "The magnitude of x with the sign of y.", "", "copysign", 0, nullptr, std::copysign},
    {"fmod", "(x, y)", "The exact remainder, with the sign of x.", "fmod"},
    {"remainder", "(x, y)", "x less the nearest multiple of y.", "remainder", "", 0, nullptr, std::remainder},
    {"nextafter", "(x, y)", "The next float after x toward y.", "nextafter", "", 0, nullptr, std::nextafter},
    {"pow", "(x, y)", "x to the y, as a float; exact for small whole numbers.", "pow", "", 0, nullptr, std::pow},
    {"ldexp", "(x, i)", "x times 2 to the i.", "ldexp"},
    {"isclose", "(a, b, rel_tol=1e-09, abs_tol=0.0)", "Whether they differ by no more than a tolerance."},

    {"gcd", "(a, b)", "The greatest common divisor."},
    {"lcm", "(a, b)", "The least common multiple."},
    {"isqrt", "(n)", "The square root, rounded down. Raises ValueError below 0."},
    {"factorial", "(n)", "n!. Raises ValueError below 0, and OverflowError above 20."},

    {"comb"},
    {"dist"},
    {"fma"},
    {"fsum"},
    {"perm"},
    {"prod"},
    {"sumprod"},
    {"ulp"},
};

}  // namespace

std::vector<std::string_view> MathFunction::ufuncs() const {
  std::vector<std::string_view> names;
  for (std::string_view rest = numpy_names; !rest.empty();) {
    names.push_back(rest.substr(0, rest.find(' ')));
    rest.remove_prefix(std::min(rest.size(), names.back().size() + 1));
  }
  return names;
}

std::span<const MathFunction> math_functions() { return kFunctions; }

const MathFunction* find_math_function(std::string_view name) {
  const MathFunction* const found = std::ranges::find(kFunctions, name, &MathFunction::name);
  return found == std::end(kFunctions) ? nullptr : found;
}

}  // namespace kukri::values
