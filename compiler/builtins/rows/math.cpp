// The math module. float32 stays float32, and integers give float64.
#include <cmath>

#include "compiler/builtins/operators.hpp"
#include "compiler/builtins/prelude.hpp"

namespace kukri::builtins {
namespace {

using ir::Op;
using ir::ValueId;

const Type kF32 = Scalar::Float32;
const Type kF64 = Scalar::Float64;

Val as_float(Context& c, const Val& value) {
  const Val x = operand_of(c, value);
  require(x.type.is_number() && !x.type.is_complex(), "a real number");
  return convert(c, x, x.type.is_float() ? std::max(x.type.scalar(), Scalar::Float32) : Scalar::Float64);
}

Vals as_float_pair(Context& c, const Vals& arguments) {
  static const std::vector<Type> kCases[] = {{kF32, kF32}, {kF64, kF64}};
  return convert_to_best(c, arguments, kCases, "two real numbers");
}

/// The same, but two integers of any width give float64.
Vals as_wide_float_pair(Context& c, const Vals& arguments) {
  const bool whole = !arguments[0].type.is_float() && !arguments[1].type.is_float();
  return as_float_pair(c, {whole ? as_float(c, arguments[0]) : arguments[0], arguments[1]});
}

/// Calls libdevice's function for the first argument's width.
Val library(Context& c, const std::string& name, const Vals& arguments) {
  const Type type = arguments.front().type;
  return {type,
          {c.library(type.is(Scalar::Float32) ? name + "f" : name, type.parts().front(), tuple_of(arguments).parts)}};
}

Val with_second_result(Context& c, const std::string& name, const Val& x, Type second) {
  const ValueId cell = c.b.local(second.item_size(), second.alignment());
  const Val first = library(c, name, {x, {Type::pointer(second), {cell}}});
  return tuple_of({first, {second, {c.b.load(second.parts().front(), cell, second.alignment())}}});
}

void add_transcendental_rows(Table& table) {
  struct Function {
    const char* name;
    bool has_fast_form;
    const char* doc;
  };
  static constexpr Function kFunctions[] = {{"sin", true, "Sine."},
                                            {"cos", true, "Cosine."},
                                            {"tan", true, "Tangent."},
                                            {"asin", false, "Inverse sine."},
                                            {"acos", false, "Inverse cosine."},
                                            {"atan", false, "Inverse tangent."},
                                            {"sinh", false, "Hyperbolic sine."},
                                            {"cosh", false, "Hyperbolic cosine."},
                                            {"tanh", false, "Hyperbolic tangent."},
                                            {"asinh", false, "Inverse hyperbolic sine."},
                                            {"acosh", false, "Inverse hyperbolic cosine."},
                                            {"atanh", false, "Inverse hyperbolic tangent."},
                                            {"exp", true, "e to the x."},
                                            {"exp2", false, "2 to the x."},
                                            {"expm1", false, "exp(x) - 1, accurate near 0."},
                                            {"log", true, "Natural logarithm."},
                                            {"log2", true, "Logarithm to base 2."},
                                            {"log10", true, "Logarithm to base 10."},
                                            {"log1p", false, "log(1 + x), accurate near 0."},
                                            {"erf", false, "Error function."},
                                            {"erfc", false, "1 - erf(x)."},
                                            {"gamma", false, "Gamma function."},
                                            {"lgamma", false, "Logarithm of the gamma function's magnitude."},
                                            {"cbrt", false, "Cube root."}};
  for (const Function& function : kFunctions) {
    const std::string name = function.name;
    table.add("math." + name, "(x)", function.doc, [name, &function](Context& c, const Vals& a) {
      const Val x = as_float(c, a[0]);
      const bool fast = function.has_fast_form && c.options.fastmath && x.type == kF32;
      return library(c, fast ? "fast_" + name : name == "gamma" ? "tgamma" : name, {x});
    });
  }
}

Emit instruction(Op op) {
  return [op](Context& c, const Vals& a) {
    const Val x = as_float(c, a[0]);
    return Val{x.type,
               {c.b.op(op, {x.id()}, op == Op::Sqrt && c.options.fastmath && x.type == kF32 ? ir::kApproximate : 0)}};
  };
}

Emit scaled_by(double factor) {
  return [factor](Context& c, const Vals& a) {
    const Val x = as_float(c, a[0]);
    return Val{x.type, {c.b.op(Op::FMul, {x.id(), c.b.real(c.b.type_of(x.id()), factor)})}};
  };
}

/// Compares the magnitude with infinity, or for FNe with itself.
Emit classification(Op op) {
  return [op](Context& c, const Vals& a) {
    const ValueId size = c.b.op(Op::FAbs, {as_float(c, a[0]).id()});
    return bool_val(c.b.op(op, {size, op == Op::FNe ? size : c.b.real(c.b.type_of(size), INFINITY)}));
  };
}

Emit of_pair(const char* name, Vals (*prepare)(Context&, const Vals&)) {
  return [=](Context& c, const Vals& a) { return library(c, name, prepare(c, a)); };
}

Val power(Context& c, const Vals& a) {
  static const std::vector<Type> kCases[] = {{kF32, kF32}, {kF64, kF64}, {kF32, Scalar::Int32}, {kF64, Scalar::Int32}};
  const Vals x = convert_to_best(c, a, kCases, "two real numbers");
  return binary(c, ast::BinaryOp::Pow, x[0], x[1]);
}

Val scale_by_two(Context& c, const Vals& a) {
  static const std::vector<Type> kCases[] = {{kF32}, {kF64}};
  const Val x = convert_to_best(c, {a[0]}, kCases, "a real number and an integer").front();
  const ValueId exponent = convert_id(c, as_float(c, a[1]), Scalar::Int32);  // Saturates, where narrowing would wrap.
  return library(c, "ldexp", {x, a[1].type.is(Scalar::Int32) ? a[1] : Val{Scalar::Int32, {exponent}}});
}

}  // namespace

void add_math_rows(Table& table) {
  add_transcendental_rows(table);
  table.add("math.sqrt", "(x)", "Square root, correctly rounded.", instruction(Op::Sqrt));
  table.add("math.fabs", "(x)", "Magnitude, as a float.", instruction(Op::FAbs));
  table.add("math.floor", "(x)", "Rounds down, to a float.", instruction(Op::Floor));
  table.add("math.ceil", "(x)", "Rounds up, to a float.", instruction(Op::Ceil));
  table.add("math.trunc", "(x)", "Rounds toward zero, to a float.", instruction(Op::FTrunc));
  table.add("math.degrees", "(x)", "Radians to degrees.", scaled_by(180 / M_PI));
  table.add("math.radians", "(x)", "Degrees to radians.", scaled_by(M_PI / 180));
  table.add("math.isnan", "(x)", "Whether x is a NaN.", classification(Op::FNe));
  table.add("math.isinf", "(x)", "Whether x is infinite.", classification(Op::FEq));
  table.add("math.isfinite", "(x)", "Whether x is neither infinite nor a NaN.", classification(Op::FLt));
  table.add("math.atan2", "(y, x)", "The angle of the point (x, y).", of_pair("atan2", as_wide_float_pair));
  table.add("math.hypot", "(x, y)", "The distance of the point (x, y) from the origin.",
            of_pair("hypot", as_wide_float_pair));
  table.add("math.fmod", "(x, y)", "The exact remainder, with the sign of x.", of_pair("fmod", as_float_pair));
  table.add("math.remainder", "(x, y)", "x less the nearest multiple of y.", of_pair("remainder", as_float_pair));
  table.add("math.nextafter", "(x, y)", "The next float after x toward y.", of_pair("nextafter", as_float_pair));
  table.add("math.copysign", "(x, y)", "The magnitude of x with the sign of y.", [](Context& c, const Vals& a) {
    const Vals x = as_float_pair(c, a);
    return Val{x[0].type, {c.b.op(Op::CopySign, {x[0].id(), x[1].id()})}};
  });
  table.add("math.pow", "(x, y)", "x to the y, as a float; exact for small whole numbers.", power);
  table.add("math.ldexp", "(x, i)", "x times 2 to the i.", scale_by_two);
  table.add("math.frexp", "(x)", "The mantissa, and the exponent as an int32.", [](Context& c, const Vals& a) {
    static const std::vector<Type> kCases[] = {{kF32}, {kF64}};
    return with_second_result(c, "frexp", convert_to_best(c, a, kCases, "a real number").front(), Scalar::Int32);
  });
  table.add("math.modf", "(x)", "The fractional and the whole part.", [](Context& c, const Vals& a) {
    const Val x = as_float(c, a[0]);
    return with_second_result(c, "modf", x, x.type);
  });
  table.add("numba._primitive.pow", "(x, y)", "The library's own pow.", of_pair("pow", as_float_pair));
}

}  // namespace kukri::builtins
