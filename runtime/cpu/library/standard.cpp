#include <math.h>  // NOLINT(modernize-deprecated-headers): it declares the C names, which are libdevice's.

#include <cmath>
#include <cstdint>

#include "runtime/cpu/library/functions.hpp"

namespace kukri::rt::cpu {
namespace {

template <class T>
using Unary = T (*)(T);
template <class T>
using Binary = T (*)(T, T);

template <template <class> class Pointer>
struct BothWidths {
  const char* name;
  Pointer<double> wide;
  Pointer<float> narrow;
};

constexpr BothWidths<Unary> kUnary[] = {{"acos", acos, acosf},    {"acosh", acosh, acoshf},
                                        {"asin", asin, asinf},    {"asinh", asinh, asinhf},
                                        {"atan", atan, atanf},    {"atanh", atanh, atanhf},

                                        {"ceil", ceil, ceilf},    {"cosh", cosh, coshf},
                                        {"erf", erf, erff},       {"erfc", erfc, erfcf},
                                        {"exp10", exp10, exp10f}, {"exp2", exp2, exp2f},
                                        {"expm1", expm1, expm1f}, {"fabs", fabs, fabsf},
                                        {"floor", floor, floorf}, {"j0", j0, j0f},
                                        {"j1", j1, j1f},          {"log10", log10, log10f},
                                        {"log1p", log1p, log1pf}, {"log2", log2, log2f},
                                        {"logb", logb, logbf},    {"rint", rint, rintf},
                                        {"round", round, roundf}, {"nearbyint", nearbyint, nearbyintf},
                                        {"sinh", sinh, sinhf},    {"sqrt", sqrt, sqrtf},
                                        {"tan", tan, tanf},       {"tanh", tanh, tanhf},
                                        {"trunc", trunc, truncf}, {"y0", y0, y0f},
                                        {"y1", y1, y1f},          {"tgamma", tgamma, tgammaf}};

constexpr BothWidths<Binary> kBinary[] = {{"atan2", atan2, atan2f}, {"copysign", copysign, copysignf},
                                          {"fdim", fdim, fdimf},    {"fmod", fmod, fmodf},
                                          {"hypot", hypot, hypotf}, {"nextafter", nextafter, nextafterf},
                                          {"pow", pow, powf},       {"remainder", remainder, remainderf}};

template <class T>
T whole_power(T base, std::int32_t exponent) {
  T result = 1;
  for (std::int64_t count = std::abs(std::int64_t{exponent}); count != 0; count >>= 1) {
    if ((count & 1) != 0) result *= base;
    base *= base;
  }
  return exponent < 0 ? 1 / result : result;
}

template <class T>
void add_width(Functions& functions, const std::string& suffix) {
  const auto add = [&](const char* name, auto function) { functions.add(name + suffix, function); };
  add("fma", [](T x, T y, T z) { return std::fma(x, y, z); });
  // A GPU orders -0 below +0, which C leaves open.
  add("fmax", [](T x, T y) { return x == y && std::signbit(x) ? y : x == y ? x : std::fmax(x, y); });
  add("fmin", [](T x, T y) { return x == y && std::signbit(y) ? y : x == y ? x : std::fmin(x, y); });
  add("frexp", [](T x, int* exponent) { return std::frexp(x, exponent); });
  add("ilogb", [](T x) { return std::isnan(x) || x == 0 ? INT32_MIN : std::ilogb(x); });
  add("jn", [](int order, T x) { return static_cast<T>(order < 0 ? NAN : jn(order, x)); });
  add("yn", [](int order, T x) { return static_cast<T>(order < 0 ? NAN : yn(order, x)); });
  add("ldexp", [](T x, int exponent) { return std::ldexp(x, exponent); });
  add("scalbn", [](T x, int exponent) { return std::ldexp(x, exponent); });
  add("lgamma", [](T x) {
    int sign = 0;  // Plain lgamma writes it to a global, which threads would race for.
    return static_cast<T>(lgamma_r(x, &sign));
  });
  add("modf", [](T x, T* whole) { return std::modf(x, whole); });
  add("powi", whole_power<T>);
  add("remquo", [](T x, T y, int* quotient) {
    *quotient = 0;
    return std::remquo(x, y, quotient);
  });
}

}  // namespace

void add_standard_functions(Functions& functions) {
  const auto add_both = [&](const auto& row) {
    functions.add(row.name, row.wide);
    functions.add(row.name + std::string("f"), row.narrow);
  };
  for (const auto& row : kUnary) add_both(row);
  for (const auto& row : kBinary) add_both(row);
  add_width<double>(functions, "");
  add_width<float>(functions, "f");
  functions.add("fdividef", [](float x, float y) { return x / y; });
  functions.add("saturatef", [](float x) { return x > 1 ? 1 : x > 0 ? x : 0; });
}

}  // namespace kukri::rt::cpu
