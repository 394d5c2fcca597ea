// The math module. float32 stays float32, and integers give float64.
#include <cmath>

#include "compiler/builtins/prelude/prelude.hpp"
#include "compiler/builtins/semantics/numeric.hpp"
#include "compiler/builtins/semantics/operators.hpp"
#include "compiler/builtins/semantics/weak.hpp"
#include "compiler/types/merge.hpp"

namespace kukri::builtins {
namespace {

using ir::Op;
using ir::ValueId;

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

struct Transcendental {
  const char* name;
  bool has_fast_form, keeps_half;
  const char* doc;
};
constexpr Transcendental kLogarithm = {"log", true, true, "Logarithm, natural or to a base."};
constexpr Transcendental kTranscendentals[] = {{"sin", true, true, "Sine."},
                                               {"cos", true, true, "Cosine."},
                                               {"tan", true, false, "Tangent."},
                                               {"asin", false, false, "Inverse sine."},
                                               {"acos", false, false, "Inverse cosine."},
                                               {"atan", false, false, "Inverse tangent."},
                                               {"sinh", false, false, "Hyperbolic sine."},
                                               {"cosh", false, false, "Hyperbolic cosine."},
                                               {"tanh", true, true, "Hyperbolic tangent."},
                                               {"asinh", false, false, "Inverse hyperbolic sine."},
                                               {"acosh", false, false, "Inverse hyperbolic cosine."},
                                               {"atanh", false, false, "Inverse hyperbolic tangent."},
                                               {"exp", true, true, "e to the x."},
                                               {"exp2", false, true, "2 to the x."},
                                               {"expm1", false, false, "exp(x) - 1, accurate near 0."},
                                               {"log2", true, true, "Logarithm to base 2."},
                                               {"log10", true, true, "Logarithm to base 10."},
                                               {"log1p", false, false, "log(1 + x), accurate near 0."},
                                               {"erf", false, false, "Error function."},
                                               {"erfc", false, false, "1 - erf(x)."},
                                               {"gamma", false, false, "Gamma function."},
                                               {"lgamma", false, false, "Logarithm of the gamma function's magnitude."},
                                               {"cbrt", false, false, "Cube root."}};

Val evaluate(Context& c, const Transcendental& function, const Val& argument) {
  const std::string name = function.name;
  const Val x = float_operand(c, argument);
  const Val result = function.has_fast_form && c.options.fastmath && x.type == kF32
                         ? Val{kF32, {c.library("fast_" + name + "f", Repr::F32, x.parts)}}
                         : call_libdevice_by_width(c, name == "gamma" ? "tgamma" : name, {x});
  return function.keeps_half ? like_argument(c, result, argument) : result;
}

Val logarithm(Context& c, const Vals& a) {
  if (a[1].is_none()) return evaluate(c, kLogarithm, a[0]);
  const Vals x = wide_float_pair(c, a);
  const Val top = evaluate(c, kLogarithm, x[0]);
  return binary(c, ast::BinaryOp::Div, top, evaluate(c, kLogarithm, x[1]));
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
  return [=](Context& c, const Vals& a) { return call_libdevice_by_width(c, name, prepare(c, a)); };
}

/// libdevice's overflows for the largest float64, even beside a side too short to count.
Val hypotenuse(Context& c, const Vals& sides) {
  Val result = call_libdevice_by_width(c, "hypot", sides);
  if (!result.type.is(Scalar::Float64)) return result;
  ir::Builder& b = c.b;
  const ValueId x = b.op(Op::FAbs, {sides[0].id()});
  const ValueId y = b.op(Op::FAbs, {sides[1].id()});
  const ValueId x_is_shorter = b.op(Op::FLt, {x, y});
  const ValueId longer = b.select(x_is_shorter, y, x);
  const ValueId negligible =
      b.op(Op::FLt, {b.op(Op::FMul, {b.select(x_is_shorter, x, y), b.real(Repr::F64, 0x1p27)}), longer});
  return {result.type, {b.select(negligible, longer, result.id())}};
}

Val distance(Context& c, const Vals& a) {
  require(a.size() >= 2, "two or more real numbers");
  Val total = a.front();
  for (const Val& next : std::span(a).subspan(1)) total = hypotenuse(c, wide_float_pair(c, {total, next}));
  return total;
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
  return call_libdevice_by_width(c, "ldexp", {narrowest_float(c, a[0]), fits ? exponent : float_operand(c, exponent)});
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

void add_integer_entries(Table& table) {
  table.add("math.gcd", "(a, b)", "The greatest common divisor.", of_integers("gcd"));
  table.add("math.lcm", "(a, b)", "The least common multiple.", of_integers("lcm"));
  table.add("math.isqrt", "(n)", "The square root, rounded down. Raises ValueError below 0.", of_integers("isqrt"));
  table.add("math.factorial", "(n)", "n!. Raises ValueError below 0, and OverflowError above 20.",
            of_integers("factorial"));
}

}  // namespace

void add_math_entries(Table& table) {
  add_integer_entries(table);
  for (const Transcendental& function : kTranscendentals) {
    table.add(std::string("math.") + function.name, "(x)", function.doc,
              [&function](Context& c, const Vals& a) { return evaluate(c, function, a[0]); });
  }
  table.add("math.log", "(x, base=None)", kLogarithm.doc, logarithm);
  table.add("math.isclose", "(a, b, rel_tol=1e-09, abs_tol=0.0)", "Whether they differ by no more than a tolerance.",
            is_close);
  table.add("math.sqrt", "(x)", "Square root, correctly rounded.", square_root);
  table.add("math.fabs", "(x)", "Magnitude, as a float.", instruction(Op::FAbs));
  table.add("math.floor", "(x)", "Rounds down, to a float.", instruction(Op::Floor));
  table.add("math.ceil", "(x)", "Rounds up, to a float.", instruction(Op::Ceil));
  table.add("math.trunc", "(x)", "Rounds toward zero, to a float.", instruction(Op::FTrunc));
  table.add("math.degrees", "(x)", "Radians to degrees.", scaled_by(180 / M_PI));
  table.add("math.radians", "(x)", "Degrees to radians.", scaled_by(M_PI / 180));
  table.add("math.isnan", "(x)", "Whether x is a NaN.", classification(Op::FNe));
  table.add("math.isinf", "(x)", "Whether x is infinite.", classification(Op::FEq));
  table.add("math.isfinite", "(x)", "Whether x is neither infinite nor a NaN.", classification(Op::FLt));
  table.add("math.atan2", "(y, x)", "The angle of the point (x, y).", of_pair("atan2", wide_float_pair));
  table.add("math.hypot", "(*coordinates)", "A point's distance from the origin.", distance);
  table.add("math.fmod", "(x, y)", "The exact remainder, with the sign of x.", of_pair("fmod", float_pair));
  table.add("math.remainder", "(x, y)", "x less the nearest multiple of y.", of_pair("remainder", float_pair));
  table.add("math.nextafter", "(x, y)", "The next float after x toward y.", of_pair("nextafter", float_pair));
  table.add("math.copysign", "(x, y)", "The magnitude of x with the sign of y.",
            [](Context& c, const Vals& a) { return apply(c, Op::CopySign, float_pair(c, a)); });
  table.add("math.pow", "(x, y)", "x to the y, as a float; exact for small whole numbers.", power);
  table.add("math.ldexp", "(x, i)", "x times 2 to the i.", scale_by_two);
  table.add("math.frexp", "(x)", "The mantissa, and the exponent as an int32.",
            [](Context& c, const Vals& a) { return call_libdevice_by_width(c, "frexp", {narrowest_float(c, a[0])}); });
  table.add("math.modf", "(x)", "The fractional and the whole part.",
            [](Context& c, const Vals& a) { return call_libdevice_by_width(c, "modf", {float_operand(c, a[0])}); });
  table.add("numba._primitive.pow", "(x, y)", "The library's own pow.", of_pair("pow", float_pair));
}

}  // namespace kukri::builtins
