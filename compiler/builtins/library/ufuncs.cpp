// NumPy's functions of numbers. Unlike the operators, they keep an integer's width, and wrap at it.
#include <algorithm>

#include "compiler/builtins/prelude/prelude.hpp"
#include "compiler/builtins/semantics/elementwise.hpp"
#include "compiler/builtins/semantics/numeric.hpp"
#include "compiler/builtins/semantics/operators.hpp"
#include "compiler/builtins/semantics/small.hpp"
#include "compiler/builtins/semantics/weak.hpp"
#include "compiler/types/merge.hpp"
#include "compiler/values/math_functions.hpp"

namespace kukri::builtins {
namespace {

using ast::BinaryOp;
using ast::CompareOp;
using ir::Op;
using values::MathFunction;

/// Converts the arguments to their promoted type, or to `least` above it. Integers give way to any float.
Vals promoted(Context& c, Vals arguments, Scalar least = Scalar::Bool) {
  for (Val& argument : arguments) argument = number_operand(c, argument);
  arguments = settle_weak(c, std::move(arguments));
  std::optional<Scalar> whole;
  std::optional<Scalar> inexact;
  for (const Val& argument : arguments) {
    const Scalar own = argument.type.scalar();
    std::optional<Scalar>& widest = is_whole(own) ? whole : inexact;
    widest = promote(widest.value_or(own), own);
  }
  if (!inexact && (is_float(least) || whole == Scalar::Bool)) whole = promote(*whole, least);
  const Scalar type = inexact ? *inexact : *whole;
  const auto mixes = [&](const Val& x) {
    return std::ranges::any_of(arguments, [&](const Val& y) { return mixes_signs(x.type, y.type); });
  };
  const bool is_mixed = !inexact && !is_float(least) && std::ranges::any_of(arguments, mixes);
  for (Val& argument : arguments) argument = convert(c, argument, is_mixed ? Type::int65() : type);
  return arguments;
}

/// Calls a builtin, or a prelude function, and converts its result to the promoted type.
Emit in_promoted_type(Emit function, Scalar least = Scalar::Bool) {
  return [function = std::move(function), least](Context& c, const Vals& a) {
    if (a[0].type.is_time()) return function(c, a);
    const Vals x = promoted(c, a, least);
    return convert(c, function(c, x), x[0].type);
  };
}

/// Runs an entry in place, so that a refusal names the ufunc.
Emit entry(std::string name) {
  return [name = std::move(name)](Context& c, Vals a) {
    const Entry& found = *find_entry(name);
    a.resize(a.size() + std::ranges::count(found.parameters, '='));
    return found.emit(c, a);
  };
}

Emit by_kind(Emit on_real, Emit on_complex) {
  return [on_real = std::move(on_real), on_complex = std::move(on_complex)](Context& c, const Vals& a) {
    return (a[0].type.is_complex() || a.back().type.is_complex() ? on_complex : on_real)(c, a);
  };
}

/// What is not a number, such as a time, goes to the operator as it is.
Emit arithmetic(BinaryOp op, Scalar least = Scalar::Bool) {
  return [op, least](Context& c, const Vals& a) {
    if (!a[0].type.is_number() || !a[1].type.is_number()) return binary(c, op, a[0], a[1]);
    const Vals x = promoted(c, a, least);
    const Val result = binary(c, op, x[0], x[1]);
    return op == BinaryOp::Div ? result : convert(c, result, x[0].type);
  };
}

Emit comparison(CompareOp op) {
  return [op](Context& c, const Vals& a) {
    if (!a[0].type.is_complex() && !a[1].type.is_complex()) return bool_val(compare(c, op, a[0], a[1]));
    const Vals z = promoted(c, a);
    // NumPy orders complex numbers by their real parts first.
    const Val left = tuple_of({part_of(c, z[0], 0), part_of(c, z[0], 1)});
    return bool_val(compare(c, op, left, tuple_of({part_of(c, z[1], 0), part_of(c, z[1], 1)})));
  };
}

Emit logical(Op op) {
  return [op](Context& c, const Vals& a) {
    const ir::ValueId left = truth(c, number_operand(c, a[0]));
    return bool_val(c.b.op(op, {left, a.size() == 2 ? truth(c, number_operand(c, a[1])) : c.b.boolean(true)}));
  };
}

Emit rounding(Op op) {
  return [op](Context& c, const Vals& a) {
    Val x = strong(op == Op::RoundEven ? promoted(c, a, Scalar::Float32)[0] : real_operand(c, a[0]));
    for (ir::ValueId& part : x.parts) part = is_whole(x.type.scalar()) ? part : c.b.op(op, {part});
    return x;
  };
}

Val sign_bit(Context& c, const Vals& a) {
  const Val x = float_operand(c, a[0]);
  const Val unit = apply(c, Op::CopySign, {real_constant(c, x.type, 1), x});
  return bool_val(c.b.op(Op::FLt, {unit.id(), zero_of(c, x.type).id()}));
}

class Ufuncs {
 public:
  explicit Ufuncs(Table& table) : table_(table) {}

  /// `names` are separated by spaces.
  void add(std::string_view names, int arity, const std::string& doc, const Emit& emit) {
    static constexpr const char* kParameters[] = {"(x, out=None)", "(x1, x2, out=None)"};
    while (!names.empty()) {
      const std::string_view name = names.substr(0, names.find(' '));
      names.remove_prefix(std::min(names.size(), name.size() + 1));
      table_.add(fmt::format("numpy.{}", name), kParameters[arity - 1], doc, elementwise(emit));
    }
  }

 private:
  Table& table_;
};

/// Empty if the function's ufunc takes only real numbers.
Emit complex_form(const MathFunction& function) {
  if (function.has(MathFunction::kInCmath)) return entry(fmt::format("cmath.{}", function.name));
  if (function.has(MathFunction::kComplexUfunc)) return in_prelude(fmt::format("complex_math.{}", function.name));
  return {};
}

/// The ufuncs for a function of `math`, which give a float or a complex number.
void add_inexact(Ufuncs& ufuncs, const MathFunction& function) {
  const Emit on_real = entry(fmt::format("math.{}", function.name));
  const Emit on_complex = complex_form(function);
  const Emit emit = in_promoted_type(on_complex ? by_kind(on_real, on_complex) : on_real, Scalar::Float32);
  const std::string doc = fmt::format("As `math.{}`{}.", function.name, on_complex ? ", and for complex numbers" : "");
  const int arity = function.binary != nullptr ? 2 : 1;
  ufuncs.add(function.numpy_names, arity, doc, emit);
  // NumPy 2 also has `asin` for `arcsin`, and so on.
  if (function.numpy_names.starts_with("arc")) ufuncs.add(function.name, arity, doc, emit);
}

void add_mathematics(Ufuncs& ufuncs) {
  for (const MathFunction& function : values::math_functions()) {
    if (!function.numpy_names.empty()) add_inexact(ufuncs, function);
  }
  ufuncs.add("nextafter", 2, "As `math.nextafter`.", entry("math.nextafter"));
  ufuncs.add("ldexp", 2, "As `math.ldexp`.", entry("math.ldexp"));
  for (const std::string name : {"logaddexp", "heaviside"})
    ufuncs.add(name, 2, "As in NumPy.", in_promoted_type(in_prelude("ufuncs." + name), Scalar::Float32));
  ufuncs.add("sinc", 1, "`sin(pi * x) / (pi * x)`.", in_promoted_type(in_prelude("ufuncs.sinc"), Scalar::Float32));
  ufuncs.add("floor", 1, "Rounds down. An integer stays one.", rounding(Op::Floor));
  ufuncs.add("ceil", 1, "Rounds up. An integer stays one.", rounding(Op::Ceil));
  ufuncs.add("trunc fix", 1, "Rounds toward zero. An integer stays one.", rounding(Op::FTrunc));
  ufuncs.add("rint", 1, "Rounds to the nearest whole float, ties to even.", rounding(Op::RoundEven));
  for (const std::string name : {"isnan", "isinf", "isfinite"})
    ufuncs.add(name, 1, "As in `math` and `cmath`.", by_kind(entry("math." + name), entry("cmath." + name)));
  ufuncs.add("signbit", 1, "Whether the sign is negative, that of -0.0 included.", sign_bit);
}

void add_operators(Ufuncs& ufuncs) {
  static constexpr std::tuple<const char*, BinaryOp, Scalar> kArithmetic[] = {
      {"add", BinaryOp::Add, Scalar::Bool},
      {"subtract", BinaryOp::Sub, Scalar::Int8},
      {"multiply", BinaryOp::Mult, Scalar::Bool},
      {"floor_divide", BinaryOp::FloorDiv, Scalar::Int8},
      {"remainder mod", BinaryOp::Mod, Scalar::Int8},
      {"power pow", BinaryOp::Pow, Scalar::Int8},
      {"bitwise_and", BinaryOp::BitAnd, Scalar::Bool},
      {"bitwise_or", BinaryOp::BitOr, Scalar::Bool},
      {"bitwise_xor", BinaryOp::BitXor, Scalar::Bool},
      {"left_shift", BinaryOp::LShift, Scalar::Int8},
      {"right_shift", BinaryOp::RShift, Scalar::Int8}};
  for (const auto& [names, op, least] : kArithmetic)
    ufuncs.add(names, 2, fmt::format("`x1 {} x2`, in the promoted type.", symbol_of(op)), arithmetic(op, least));
  ufuncs.add("float_power", 2, "`x1 ** x2`, with float64 parts.", [](Context& c, const Vals& a) {
    const Val base = number_operand(c, a[0]);
    const Val wide = convert(c, base, promote(base.type.scalar(), Scalar::Float64));
    return binary(c, BinaryOp::Pow, wide, a[1]);
  });
  ufuncs.add("divide true_divide", 2, "`x1 / x2`.", arithmetic(BinaryOp::Div));
  static constexpr std::pair<const char*, CompareOp> kComparisons[] = {
      {"equal", CompareOp::Eq},       {"not_equal", CompareOp::NotEq}, {"less", CompareOp::Lt},
      {"less_equal", CompareOp::LtE}, {"greater", CompareOp::Gt},      {"greater_equal", CompareOp::GtE}};
  for (const auto& [name, op] : kComparisons)
    ufuncs.add(name, 2, fmt::format("`x1 {} x2`.", symbol_of(op)), comparison(op));
  ufuncs.add("logical_and", 2, "Whether both are true.", logical(Op::And));
  ufuncs.add("logical_or", 2, "Whether either is true.", logical(Op::Or));
  ufuncs.add("logical_xor", 2, "Whether just one is true.", logical(Op::Xor));
  ufuncs.add("logical_not", 1, "Whether it is false.", logical(Op::Xor));
  ufuncs.add("negative", 1, "`-x`, in its own type.", in_promoted_type(entry("operator.neg")));
  ufuncs.add("positive", 1, "`+x`, in its own type.", in_promoted_type(entry("operator.pos")));
  ufuncs.add("invert bitwise_not", 1, "`~x`, in its own type.", in_promoted_type(entry("operator.invert")));
  ufuncs.add("absolute abs", 1, "`abs(x)`.", by_kind(in_promoted_type(entry("abs")), entry("abs")));
  ufuncs.add("conjugate conj", 1, "`x.conjugate()`.", in_promoted_type(entry("number.conjugate")));
}

void add_composites(Ufuncs& ufuncs) {
  static constexpr std::tuple<const char*, int, const char*> kComposites[] = {
      {"maximum", 2, "The greater, or a NaN if there is one."},
      {"minimum", 2, "The lesser, or a NaN if there is one."},
      {"fmax", 2, "The greater, dropping a NaN."},
      {"fmin", 2, "The lesser, dropping a NaN."},
      {"sign", 1, "-1, 0 or 1, or a complex number's direction."},
      {"square", 1, "`x * x`, in its own type."},
      {"reciprocal", 1, "`1 / x`, in its own type."},
      {"fmod", 2, "The remainder, with the sign of x1."}};
  for (const auto& [name, arity, doc] : kComposites)
    ufuncs.add(name, arity, doc, in_promoted_type(in_prelude(std::string("ufuncs.") + name)));
  for (const std::string name : {"gcd", "lcm"})
    ufuncs.add(name, 2, fmt::format("As `math.{}`, in the promoted type.", name),
               in_promoted_type(entry("math." + name)));
}

Val round_as_numpy(Context& c, const Vals& a) {
  const Val x = strong(real_operand(c, a[0]));
  if (a[1].is_none()) return x.type.is_float() ? apply(c, Op::RoundEven, {x}) : x;
  if (!x.type.is_float()) return convert(c, entry("round")(c, {x, a[1]}), x.type);
  return convert(c, call_prelude(c, "ufuncs.round_scaled", {float_operand(c, x), whole_operand(c, a[1])}), x.type);
}

bool has_axes(const Val& value) { return is_array_like(value.type) || value.type.is(TypeKind::Tuple); }

Val round_elements(Context& c, const Vals& a) {
  if (!has_axes(a[0])) return round_as_numpy(c, a);
  return map_elements(c, {a[0]}, [&](Context& inner, const Vals& x) { return round_as_numpy(inner, {x[0], a[1]}); });
}

Val clip(Context& c, const Vals& a) {
  require(!a[1].is_none() || !a[2].is_none(), "a least or a greatest value");
  if (a[1].is_none()) return call_builtin(c, "numpy.minimum", {a[0], a[2], a[3]});
  if (a[2].is_none()) return call_builtin(c, "numpy.maximum", {a[0], a[1], a[3]});
  return elementwise(in_promoted_type(in_prelude("ufuncs.clip")))(c, a);
}

Val is_close(Context& c, const Vals& a) {
  const Emit test = [&](Context& inner, const Vals& pair) {
    const Vals x = promoted(inner, pair, Scalar::Float32);
    return call_prelude(inner, "ufuncs.is_close", {x[0], x[1], a[2], a[3]});
  };
  return elementwise(test)(c, {a[0], a[1], Val()});
}

Val choose_elements(Context& c, const Vals& a) {
  const std::vector<Small> sides = {small_of(c, a[1]), small_of(c, a[2])};
  const Scalar type = result_type(sides);
  // In the sides' type, the condition is broadcast with them and changes no promotion.
  const Val condition = small_of(c, a[0]).as(c, Scalar::Bool).as(c, type).val();
  const Val chosen =
      map_elements(c, {condition, sides[0].as(c, type).val(), sides[1].as(c, type).val()},
                   [](Context& inner, const Vals& x) { return select(inner, truth(inner, x[0]), x[1], x[2]); });
  return fresh(small_of(c, chosen).as(c, type).val());
}

Val choose(Context& c, const Vals& a) {
  if (std::ranges::any_of(a, has_axes)) return choose_elements(c, a);
  const ir::ValueId condition = truth(c, number_operand(c, a[0]));
  const Vals x = promoted(c, {a[1], a[2]});
  return select(c, condition, x[0], x[1]);
}

}  // namespace

void add_ufunc_entries(Table& table) {
  Ufuncs ufuncs(table);
  add_mathematics(ufuncs);
  add_operators(ufuncs);
  add_composites(ufuncs);
  const std::string rounds = "Scales each number, rounds it to even, and scales it back.";
  for (const char* const name : {"numpy.round", "numpy.around"})
    table.add(name, "(a, decimals=0)", rounds, round_elements);
  table.add("array.round", "(self, decimals=0)", rounds, round_elements);
  table.add("numpy.clip", "(a, a_min=None, a_max=None, out=None)", "`minimum(maximum(a, a_min), a_max)`.", clip);
  table.add("array.clip", "(self, min=None, max=None, out=None)", "As `np.clip`.", clip);
  for (const char* const name : {"array.conj", "array.conjugate"})
    table.add(name, "(self)", "As `np.conjugate`, but an array of real numbers gives itself.",
              [](Context& c, const Vals& a) {
                const Type element = a[0].type.is(Form::Small) ? a[0].type.scalar() : a[0].type.element();
                return element.is_complex() ? call_builtin(c, "numpy.conjugate", a) : a[0];
              });
  table.add("numpy.isclose", "(a, b, rtol=1e-05, atol=1e-08)", "Whether `abs(a - b) <= atol + rtol * abs(b)`.",
            is_close);
  table.add("numpy.where", "(condition, x, y)", "One of two numbers at each position, in their promoted type.", choose);
  table.add("numpy.real", "(val)", "`val.real`.",
            [](Context& c, const Vals& a) { return get_attribute(c, a[0], Name("real")); });
  table.add("numpy.imag", "(val)", "`val.imag`.",
            [](Context& c, const Vals& a) { return get_attribute(c, a[0], Name("imag")); });
  table.add("numpy.angle", "(z)", "As `cmath.phase`.", entry("cmath.phase"));
}

}  // namespace kukri::builtins
