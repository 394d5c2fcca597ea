// The cmath module. complex64 and float32 give complex64. The functions themselves are in prelude/complex_math.py.
#include "compiler/builtins/prelude/prelude.hpp"
#include "compiler/builtins/semantics/numeric.hpp"
#include "compiler/builtins/semantics/operators.hpp"

namespace kukri::builtins {
namespace {

Vals complex_operands(Context& c, const Vals& arguments) {
  return convert_to_one_of(c, arguments, {Scalar::Complex64, Scalar::Complex128}, "numbers");
}

Val logarithm(Context& c, const Vals& a) {
  const Vals z = complex_operands(c, a[1].is_none() ? Vals{a[0]} : a);
  const Val natural = call_prelude(c, "complex_math.log", {z[0]});
  return z.size() == 1 ? natural : binary(c, ast::BinaryOp::Div, natural, call_prelude(c, "complex_math.log", {z[1]}));
}

}  // namespace

void add_cmath_entries(Table& table) {
  static constexpr std::pair<const char*, const char*> kFunctions[] = {{"sqrt", "Square root."},
                                                                       {"exp", "e to the z."},
                                                                       {"log10", "Logarithm to base 10."},
                                                                       {"sin", "Sine."},
                                                                       {"cos", "Cosine."},
                                                                       {"tan", "Tangent."},
                                                                       {"asin", "Inverse sine."},
                                                                       {"acos", "Inverse cosine."},
                                                                       {"atan", "Inverse tangent."},
                                                                       {"sinh", "Hyperbolic sine."},
                                                                       {"cosh", "Hyperbolic cosine."},
                                                                       {"tanh", "Hyperbolic tangent."},
                                                                       {"asinh", "Inverse hyperbolic sine."},
                                                                       {"acosh", "Inverse hyperbolic cosine."},
                                                                       {"atanh", "Inverse hyperbolic tangent."},
                                                                       {"phase", "The angle, from -pi to pi."},
                                                                       {"polar", "`(abs(z), phase(z))`."},
                                                                       {"isnan", "Whether either part is a NaN."},
                                                                       {"isinf", "Whether either part is infinite."},
                                                                       {"isfinite", "Whether both parts are finite."}};
  for (const auto& [each, doc] : kFunctions) {
    const std::string name = each;
    table.add("cmath." + name, "(z)", doc, [name](Context& c, const Vals& a) {
      return call_prelude(c, "complex_math." + name, complex_operands(c, a));
    });
  }
  table.add("cmath.log", "(z, base=None)", "Logarithm, natural or to a base.", logarithm);
  table.add("cmath.rect", "(r, phi)", "The number with this magnitude and angle.", [](Context& c, const Vals& a) {
    return call_prelude(c, "complex_math.rect",
                        convert_to_one_of(c, a, {Scalar::Float32, Scalar::Float64}, "two real numbers"));
  });
}

}  // namespace kukri::builtins
