// Each is worked out in long double, whose extra bits absorb the errors of a plain formula.
#include <cmath>
#include <numbers>

#include "runtime/cpu/library/functions.hpp"

namespace kukri::rt::cpu {
namespace {

using Real = long double;

constexpr Real kRootOfTwo = std::numbers::sqrt2_v<Real>;
constexpr Real kSlopeOfErf = 2 * std::numbers::inv_sqrtpi_v<Real>;
constexpr int kMostSteps = 32;

template <class Step>
Real newton(Real x, Step step) {
  for (int i = 0; i < kMostSteps; ++i) {
    const Real change = step(x);
    x -= change;
    if (std::fabs(change) <= std::fabs(x) * 0x1p-40L) break;
  }
  return x;
}

Real inverse_erf_near_zero(Real y) {
  if (y == 0) return y;
  return newton(y / kSlopeOfErf, [y](Real x) { return (std::erf(x) - y) * std::exp(x * x) / kSlopeOfErf; });
}

Real inverse_erfc(Real y) {
  if (y > 1.5L) return -inverse_erfc(2 - y);
  if (y >= 0.5L) return inverse_erf_near_zero(1 - y);
  if (!(y > 0)) return y == 0 ? INFINITY : NAN;
  // In the tail it is the logarithm that is nearly straight.
  return newton(std::sqrt(-std::log(y)), [y](Real x) {
    const Real tail = std::erfc(x);
    return std::log(y / tail) * tail * std::exp(x * x) / kSlopeOfErf;
  });
}

Real inverse_erf(Real y) {
  return std::fabs(y) <= 0.5L ? inverse_erf_near_zero(y) : std::copysign(inverse_erfc(1 - std::fabs(y)), y);
}

Real scaled_erfc(Real x) {
  if (x < 30) return std::exp(x * x) * std::erfc(x);
  Real series = 1;
  for (int odd = 19; odd > 0; odd -= 2) series = 1 - series * odd / (2 * x * x);
  return series * std::numbers::inv_sqrtpi_v<Real> / x;
}

Real sine_of_turns(Real x) {
  const Real turn = std::remainder(x, 2.0L);
  const Real folded = std::fabs(turn) > 0.5L ? std::copysign(1.0L, turn) - turn : turn;
  return folded == 0 ? std::copysign(0.0L, x) : std::sin(std::numbers::pi_v<Real> * folded);
}

Real cosine_of_turns(Real x) { return sine_of_turns(0.5L - std::fabs(std::remainder(x, 2.0L))); }
Real normal_cdf(Real x) { return std::erfc(-x / kRootOfTwo) / 2; }
Real inverse_normal_cdf(Real p) { return 0 - kRootOfTwo * inverse_erfc(2 * p); }
Real reciprocal_root(Real x) { return 1 / std::sqrt(x); }
/// The C library's own misses whole roots, such as that of 27, by an ulp.
Real cube_root(Real x) { return std::cbrt(x); }
Real reciprocal_cube_root(Real x) { return 1 / std::cbrt(x); }

template <Real (*Function)(Real)>
void add_both(Functions& functions, const std::string& name) {
  functions.add(name, [](double x) { return static_cast<double>(Function(x)); });
  functions.add(name + "f", [](float x) { return static_cast<float>(Function(x)); });
}

template <class T>
void sine_and_cosine_of_turns(T x, T* sine, T* cosine) {
  *sine = static_cast<T>(sine_of_turns(x));
  *cosine = static_cast<T>(cosine_of_turns(x));
}

}  // namespace

void add_special_functions(Functions& functions) {
  add_both<inverse_erf>(functions, "erfinv");
  add_both<inverse_erfc>(functions, "erfcinv");
  add_both<scaled_erfc>(functions, "erfcx");
  add_both<normal_cdf>(functions, "normcdf");
  add_both<inverse_normal_cdf>(functions, "normcdfinv");
  add_both<sine_of_turns>(functions, "sinpi");
  add_both<cosine_of_turns>(functions, "cospi");
  add_both<reciprocal_root>(functions, "rsqrt");
  add_both<cube_root>(functions, "cbrt");
  add_both<reciprocal_cube_root>(functions, "rcbrt");
  functions.add("frsqrt_rn", [](float x) { return static_cast<float>(reciprocal_root(x)); });
  functions.add("sincospi", sine_and_cosine_of_turns<double>);
  functions.add("sincospif", sine_and_cosine_of_turns<float>);
}

}  // namespace kukri::rt::cpu
