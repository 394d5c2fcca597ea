// The modules math and cmath.
#include "compiler/values/math_functions.hpp"

#include <cmath>
#include <utility>

#include "compiler/eval/python/arithmetic.hpp"
#include "compiler/eval/python/library.hpp"
#include "compiler/eval/python/operators.hpp"

namespace kukri::eval {
namespace {

using Args = const CallArguments&;
using ast::BinaryOp;

/// Python's rounds otherwise than the C library's, but is exact for the factorials that a double holds.
double exact_gamma(double x) {
  if (!(x >= 1 && x <= 23) || x != std::floor(x)) give_up("the evaluator has gamma only for the integers from 1 to 23");
  double factorial = 1;
  for (int factor = 2; factor < x; ++factor) factorial *= factor;
  return factorial;
}

/// Those that the shared table cannot give: they use the evaluator's budget or errors, or are NumPy's alone.
constexpr RealFunction kOwnFunctions[] = {
    {"gamma", "", exact_gamma}, {"fmod", "fmod", nullptr, truncated_remainder},
    {"", "floor", std::floor},  {"", "ceil", std::ceil},
    {"", "trunc", std::trunc},  {"", "rint", std::nearbyint},
};

std::vector<RealFunction> collect_real_functions() {
  std::vector<RealFunction> all(std::begin(kOwnFunctions), std::end(kOwnFunctions));
  for (const values::MathFunction& each : values::math_functions()) {
    if (each.unary == nullptr && each.binary == nullptr) continue;
    all.push_back({each.name, "", each.unary, each.binary, each.complex});
    for (const std::string_view ufunc : each.ufuncs())
      all.push_back({"", ufunc, each.unary, each.binary, each.complex});
  }
  return all;
}

Value call_real(const RealFunction& function, Args a) {
  const bool has_base = function.math_name == "log" && a.positional.size() == 2;
  a.allow(function.unary != nullptr && !has_base ? 1 : 2);
  const double x = require_real(a.require(0));
  const double y = function.unary != nullptr && !has_base ? 0 : require_real(a.require(1));
  if (function.math_name == "remainder") weigh_remainder(x, y);
  double result = function.unary != nullptr ? function.unary(x) : function.binary(x, y);
  if (has_base) result /= std::log(y);
  // Python raises where NumPy gives an infinity or a NaN.
  if (std::isnan(result) && !std::isnan(x) && !std::isnan(y) && !has_base)
    raise_error("ValueError", "this is outside the domain of math.{}", function.math_name);
  const bool from_finite = std::isfinite(x) && std::isfinite(y);
  if (from_finite ? !std::isfinite(result) : std::isnan(result) && !std::isnan(x) && !std::isnan(y))
    give_up("this has no finite result");
  return result;
}

Int natural(const Value& value) {
  const std::int64_t count = require_int64(value);
  if (count < 0) give_up("a number from 0 up is needed here, not {}", count);
  return count;
}

/// n (n - 1) ... with k factors, each divided by its place if `choose`.
Value falling_product(Int n, Int k, bool choose) {
  if (k > n) return Int{0};
  Value product = Int{1};
  for (Int i = 0; i < (choose ? std::min(k, n - k) : k); ++i) {
    weigh(200);
    product = binary(BinaryOp::FloorDiv, binary(BinaryOp::Mult, product, n - i), choose ? i + 1 : 1);
  }
  return product;
}

/// It is never negative.
Int common_divisor(Int a, Int b) {
  for (; b != 0; weigh(20)) a = std::exchange(b, a % b);
  return a < 0 ? -a : a;
}

Value least_common_multiple(Args a) {
  a.allow(SIZE_MAX);
  Int multiple = 1;
  for (const Value& each : a.positional) {
    const Int factor = require_int64(each);
    if (factor == 0) multiple = 0;
    if (multiple == 0) continue;
    const Int missing = (factor < 0 ? -factor : factor) / common_divisor(multiple, factor);
    multiple = *binary(BinaryOp::Mult, multiple, missing).integer();
  }
  return multiple;
}

}  // namespace

std::span<const RealFunction> real_functions() {
  static const auto* const all = new std::vector<RealFunction>(collect_real_functions());
  return *all;
}

Value whole_number(const Value& value, double (*rounding)(double)) {
  if (const std::optional<Int> integer = value.integer()) return *integer;
  const double rounded = rounding(require_real(value));
  if (!(std::fabs(rounded) < 0x1p126)) give_up("{} is not an integer that the evaluator can hold", rounded);
  return static_cast<Int>(rounded);
}

void add_math_functions(NativeTable& table) {
  for (const RealFunction& function : real_functions()) {
    if (function.math_name.empty()) continue;
    const std::string name(function.math_name);
    table["math." + name] = [&function](Args a) { return call_real(function, a); };
    if (function.complex == nullptr) continue;
    table["cmath." + name] = [&function](Args a) {
      return function.complex(*python_number(cast_number(a.only(), Scalar::Complex128)).as<Complex>());
    };
  }
  table["math.trunc"] = [](Args a) { return whole_number(a.only(), std::trunc); };
  table["math.floor"] = [](Args a) { return whole_number(a.only(), std::floor); };
  table["math.ceil"] = [](Args a) { return whole_number(a.only(), std::ceil); };
  table["math.isnan"] = [](Args a) { return std::isnan(require_real(a.only())); };
  table["math.isinf"] = [](Args a) { return std::isinf(require_real(a.only())); };
  table["math.isfinite"] = [](Args a) { return std::isfinite(require_real(a.only())); };
  table["math.factorial"] = [](Args a) { return falling_product(natural(a.only()), natural(a.only()), false); };
  table["math.comb"] = [](Args a) {
    a.allow(2);
    return falling_product(natural(a.require(0)), natural(a.require(1)), true);
  };
  table["math.isqrt"] = [](Args a) { return static_cast<Int>(std::sqrt(static_cast<long double>(natural(a.only())))); };
  table["math.gcd"] = [](Args a) {
    a.allow(SIZE_MAX);
    Int divisor = 0;
    for (const Value& each : a.positional) divisor = common_divisor(divisor, require_int64(each));
    return divisor;
  };
  table["math.lcm"] = least_common_multiple;
  table["math.prod"] = [](Args a) {
    Value product = Int{1};
    for (const Value& item : items_of(a.only())) {
      weigh(50);
      product = binary(BinaryOp::Mult, product, item);
    }
    return product;
  };
}

}  // namespace kukri::eval
