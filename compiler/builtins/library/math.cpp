// The entries for the functions in values/math_functions.cpp. float32 stays float32, and integers give float64.
#include <cmath>

#include "compiler/builtins/prelude/prelude.hpp"
#include "compiler/builtins/semantics/derivatives.hpp"
#include "compiler/builtins/semantics/numeric.hpp"
#include "compiler/builtins/semantics/operators.hpp"
#include "compiler/builtins/semantics/weak.hpp"
#include "compiler/types/merge.hpp"
#include "compiler/values/math_functions.hpp"
#include "runtime/support/fail.hpp"

namespace kukri::builtins {
namespace {

using ir::Op;
using ir::ValueId;
using values::MathFunction;

const Type kF32 = Scalar::Float32;
const Type kF64 = Scalar::Float64;

Vals float_pair(Context& c, const Vals& arguments) {
  return convert_to_one_of(c, arguments, {Scalar::Float32, Scalar::Float64}, "two real numbers");
}

/// The same, but two integers of any width give float64.
Vals wide_float_pair(Context& c, const Vals& arguments) {
  const Val x = real_operand(c, arguments[0]);
  const Val y = real_operand(c, arguments[1]);
  return float_pair(c, {x.type.is_float() || y.type.is_float() ? x : float_operand(c, x), y});
}

Val narrowest_float(Context& c, const Val& value) {
  return convert_to_one_of(c, {value}, {Scalar::Float32, Scalar::Float64}, "a real number").front();
}

/// Gives a 16-bit float's result its type back.
Val like_argument(Context& c, const Val& result, const Val& argument) {
  return argument.type.is_float() ? convert(c, result, argument.type.scalar()) : result;
}

/// Calls the library's function for the one of this name in `math`, at the first argument's width.
Val call_library(Context& c, std::string_view name, const Vals& arguments) {
  return call_libdevice_by_width(c, std::string(values::find_math_function(name)->library_name), arguments);
}

/// A function of one real number that the library has.
Val evaluate(Context& c, const MathFunction& function, const Val& argument) {
  const Val x = float_operand(c, argument);
  const bool is_fast = function.has(MathFunction::kFastForm) && c.options.fastmath && x.type == kF32;
  const std::string fast = fmt::format("fast_{}f", function.library_name);
  const Val result = is_fast ? with_library_rule(c, fast, {x}, {kF32, {c.library(fast, Repr::F32, x.parts)}})
                             : call_library(c, function.name, {x});
  return function.has(MathFunction::kKeepsHalf) ? like_argument(c, result, argument) : result;
}

Val logarithm(Context& c, const Vals& a) {
  const MathFunction& natural = *values::find_math_function("log");
  if (a[1].is_none()) return evaluate(c, natural, a[0]);
  const Vals x = wide_float_pair(c, a);
  const Val top = evaluate(c, natural, x[0]);
  return binary(c, ast::BinaryOp::Div, top, evaluate(c, natural, x[1]));
}

Val square_root(Context& c, const Vals& a) {
  const Val x = float_operand(c, a[0]);
  return like_argument(c, apply(c, Op::Sqrt, {x}, c.options.fastmath && x.type == kF32 ? ir::kApproximate : 0), a[0]);
}

Emit instruction(Op op) {
  return [op](Context& c, const Vals& a) {
    return apply(c, op, {a[0].type.is_float() ? strong(a[0]) : float_operand(c, a[0])});
  };
}

Emit scaled_by(double factor) {
  return [factor](Context& c, const Vals& a) {
    const Val x = float_operand(c, a[0]);
    return apply(c, Op::FMul, {x, real_constant(c, x.type, factor)});
  };
}

/// Compares the magnitude with infinity, or for FNe with itself.
Emit classification(Op op) {
  return [op](Context& c, const Vals& a) {
    const ValueId size = c.b.op(Op::FAbs, {float_operand(c, a[0]).id()});
    return bool_val(c.b.op(op, {size, op == Op::FNe ? size : c.b.real(c.b.type_of(size), INFINITY)}));
  };
}

Emit of_pair(const char* name, Vals (*prepare)(Context&, const Vals&)) {
  return [=](Context& c, const Vals& a) { return call_library(c, name, prepare(c, a)); };
}

/// libdevice's overflows for the largest float64, even beside a side too short to count.
Val hypotenuse(Context& c, const Vals& sides) {
  Val result = call_library(c, "hypot", sides);
  if (!result.type.is(Scalar::Float64)) return result;
  ir::Builder& b = c.b;
  const ValueId x = b.op(Op::FAbs, {sides[0].id()});
  const ValueId y = b.op(Op::FAbs, {sides[1].id()});
  const ValueId x_is_shorter = b.op(Op::FLt, {x, y});
  const ValueId longer = b.select(x_is_shorter, y, x);
  const ValueId negligible =
      b.op(Op::FLt, {b.op(Op::FMul, {b.select(x_is_shorter, x, y), b.real(Repr::F64, 0x1p27)}), longer});
  return with_own_rule(c, "hypot", sides, {result.type, {b.select(negligible, longer, result.id())}});
}

Val distance(Context& c, const Vals& a) {
  require(a.size() >= 2, "two or more real numbers");
  Val total = a.front();
  for (const Val& next : std::span(a).subspan(1)) total = hypotenuse(c, wide_float_pair(c, {total, next}));
  // The first few may all be 0, where they have no slope but the whole has one.
  return a.size() > 2 ? with_own_rule(c, "long_hypot", {tuple_of(a)}, total) : total;
}

Val power(Context& c, const Vals& a) {
  static const std::vector<Type> kCases[] = {{kF32, kF32}, {kF64, kF64}, {kF32, Scalar::Int32}, {kF64, Scalar::Int32}};
  const Vals x = convert_to_best(c, a, kCases, "two real numbers");
  return binary(c, ast::BinaryOp::Pow, x[0], x[1]);
}

Val scale_by_two(Context& c, const Vals& a) {
  const Val exponent = real_operand(c, a[1]);
  // A float saturates on its way to int32, where a wider integer would wrap.
  const bool fits = exponent.type.item_size() < 4 || exponent.type.is(Scalar::Int32);
  return call_library(c, "ldexp", {narrowest_float(c, a[0]), fits ? exponent : float_operand(c, exponent)});
}

Val is_close(Context& c, const Vals& a) {
  Vals x = wide_float_pair(c, {a[0], a[1]});
  const Type type = x[0].type;
  x.push_back(a[2].is_none() ? real_constant(c, type, 1e-9) : convert(c, real_operand(c, a[2]), type));
  x.push_back(a[3].is_none() ? zero_of(c, type) : convert(c, real_operand(c, a[3]), type));
  return call_prelude(c, "numbers.is_close", x);
}

/// A prelude function of integers. Each is widened with its own signedness, and the result has the type of their sum.
Emit of_integers(const std::string& name) {
  return [name](Context& c, Vals a) {
    for (Val& each : a) each = whole_operand(c, each);
    const bool is_mixed = mixes_signs(a.front().type, a.back().type);
    const Type type = is_mixed ? Type::int65() : arithmetic_type(a.front().type.scalar(), a.back().type.scalar());
    for (Val& each : a)
      each = convert(c, each, is_mixed ? type : arithmetic_type(each.type.scalar(), each.type.scalar()));
    return convert(c, call_prelude(c, "integers." + name, a), type);
  };
}

/// How to emit each function that is more than one call of the library on one real number.
std::map<std::string_view, Emit> special_cases() {
  return {{"log", logarithm},
          {"sqrt", square_root},
          {"fabs", instruction(Op::FAbs)},
          {"degrees", scaled_by(180 / M_PI)},
          {"radians", scaled_by(M_PI / 180)},
          {"floor", instruction(Op::Floor)},
          {"ceil", instruction(Op::Ceil)},
          {"trunc", instruction(Op::FTrunc)},
          {"isnan", classification(Op::FNe)},
          {"isinf", classification(Op::FEq)},
          {"isfinite", classification(Op::FLt)},
          {"frexp", [](Context& c, const Vals& a) { return call_library(c, "frexp", {narrowest_float(c, a[0])}); }},
          {"atan2", of_pair("atan2", wide_float_pair)},
          {"hypot", distance},
          {"copysign", [](Context& c, const Vals& a) { return apply(c, Op::CopySign, float_pair(c, a)); }},
          {"fmod", of_pair("fmod", float_pair)},
          {"remainder", of_pair("remainder", float_pair)},
          {"nextafter", of_pair("nextafter", float_pair)},
          {"pow", power},
          {"ldexp", scale_by_two},
          {"isclose", is_close},
          {"gcd", of_integers("gcd")},
          {"lcm", of_integers("lcm")},
          {"isqrt", of_integers("isqrt")},
          {"factorial", of_integers("factorial")}};
}

Emit library_call(const MathFunction& function) {
  if (function.parameters != "(x)" || function.library_name.empty())
    fail(ErrorKind::Internal, "internal error: nothing emits math.{}", function.name);
  return [&function](Context& c, const Vals& a) { return evaluate(c, function, a[0]); };
}

}  // namespace

void add_math_entries(Table& table) {
  const std::map<std::string_view, Emit> special = special_cases();
  for (const MathFunction& function : values::math_functions()) {
    if (!function.is_in_kernels()) continue;
    const auto found = special.find(function.name);
    table.add(fmt::format("math.{}", function.name), std::string(function.parameters), std::string(function.doc),
              found != special.end() ? found->second : library_call(function));
  }
  table.add("numba._primitive.pow", "(x, y)", "The library's own pow.", of_pair("pow", float_pair));
}

}  // namespace kukri::builtins
