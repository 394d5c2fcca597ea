// Python's builtins for numbers, and numbers' attributes.
#include "compiler/builtins/iteration.hpp"
#include "compiler/builtins/operators.hpp"
#include "compiler/builtins/prelude.hpp"
#include "compiler/builtins/times.hpp"
#include "compiler/types/merge.hpp"

namespace kukri::builtins {
namespace {

using ir::Op;
using ir::ValueId;

Val number(Context& c, const Val& value) {
  Val result = operand_of(c, value);
  require(result.type.is_number(), "numbers");
  return result;
}

Val real(Context& c, const Val& value) {
  Val result = number(c, value);
  require(!result.type.is_complex(), "real numbers");
  return result;
}

Val part_of(Context& c, const Val& value, std::size_t part) {
  const Scalar type = real_part(value.type.scalar());
  return part < value.parts.size() ? Val{type, {value.parts[part]}} : zero_of(c, type);
}

Val absolute(Context& c, const Vals& a) {
  if (a[0].type.is(TypeKind::Timedelta)) return absolute_time(c, a[0]);
  const Val x = number(c, a[0]);
  const Scalar type = x.type.scalar();
  if (is_complex(type)) return call_builtin(c, "math.hypot", {part_of(c, x, 0), part_of(c, x, 1)});
  if (is_float(type)) return {x.type, {c.b.op(Op::FAbs, {x.id()})}};
  if (type == Scalar::Bool) return convert(c, x, Scalar::Int8);
  if (is_unsigned(type)) return x;
  return {type, {c.b.op(Op::SMax, {x.id(), c.b.op(Op::Sub, {zero_of(c, type).id(), x.id()})})}};
}

Val extreme_of_two(Context& c, const Val& left, const Val& right, bool least) {
  const Scalar type = merge(left.type, right.type).value_or(left.type).scalar();
  const ValueId x = convert_id(c, left, type);
  const ValueId y = convert_id(c, right, type);
  if (left.type.is_float() && right.type.is_float()) return {type, {c.b.op(least ? Op::FMin : Op::FMax, {x, y})}};
  if (is_float(type)) return {type, {c.b.select(least ? c.b.op(Op::FLt, {y, x}) : c.b.op(Op::FLt, {x, y}), y, x)}};
  return {type, {c.b.op(is_signed(type) ? (least ? Op::SMin : Op::SMax) : (least ? Op::UMin : Op::UMax), {x, y})}};
}

Val extreme(Context& c, Vals values, bool least) {
  if (values.size() == 1 && values[0].type.is(TypeKind::Array))
    return call_prelude(c, least ? "containers.least" : "containers.greatest", values);
  if (values.size() == 1) values = known_items(c, values[0]).value_or(Vals());
  require(!values.empty(), "two or more numbers, or one tuple or array");
  if (values.front().type.is_time()) return extreme_time(c, values, least);
  Val best = real(c, values.front());
  for (std::size_t i = 1; i < values.size(); ++i) best = extreme_of_two(c, best, real(c, values[i]), least);
  return best;
}

Val make_complex(Context& c, const Vals& a) {
  const Val x = a[0].is_none() ? zero_of(c, Scalar::Float64) : number(c, a[0]);
  if (a[1].is_none()) return convert(c, x, x.type.is(Scalar::Float32) ? Scalar::Complex64 : Scalar::Complex128);
  const bool narrow = x.type.is(Scalar::Float32) && a[1].type.is(Scalar::Float32);
  const Scalar part = narrow ? Scalar::Float32 : Scalar::Float64;
  return {narrow ? Scalar::Complex64 : Scalar::Complex128,
          {convert_id(c, real(c, x), part), convert_id(c, real(c, a[1]), part)}};
}

Val divide_with_rest(Context& c, const Vals& a) {
  static const std::vector<Type> kCases[] = {{Scalar::Int64, Scalar::Int64},
                                             {Scalar::UInt64, Scalar::UInt64},
                                             {Scalar::Float32, Scalar::Float32},
                                             {Scalar::Float64, Scalar::Float64}};
  const Vals x = convert_to_best(c, a, kCases, "two real numbers");
  return tuple_of({binary(c, ast::BinaryOp::FloorDiv, x[0], x[1]), binary(c, ast::BinaryOp::Mod, x[0], x[1])});
}

Val round(Context& c, const Vals& a) {
  const Val x = real(c, a[0]);
  return convert(c, x.type.is_float() ? Val{x.type, {c.b.op(Op::RoundEven, {x.id()})}} : x, Scalar::Int64);
}

}  // namespace

void add_number_rows(Table& table) {
  table.add("bool", "(x=False)", "Whether x is true. A NaN is.",
            [](Context& c, const Vals& a) { return bool_val(truth(c, a[0])); });
  table.add("int", "(x)", "An integer keeps its type. A float is truncated to int64, saturating; a NaN gives 0.",
            [](Context& c, const Vals& a) {
              const Val x = real(c, a[0]);
              return x.type.is_integer() ? x : convert(c, x, Scalar::Int64);
            });
  table.add("float", "(x)", "A float keeps its type; an integer gives float64.", [](Context& c, const Vals& a) {
    const Val x = real(c, a[0]);
    return x.type.is_float() ? x : convert(c, x, Scalar::Float64);
  });
  table.add("complex", "(real=0, imag=0)", "complex64 from float32 parts, and otherwise complex128.", make_complex);
  table.add("abs", "(x)", "Keeps the type; a complex number gives its real type.", absolute);
  table.add("min", "(*values)", "The least, in the merged type. Between floats a NaN is dropped.",
            [](Context& c, const Vals& a) { return extreme(c, a, true); });
  table.add("max", "(*values)", "The greatest, in the merged type. Between floats a NaN is dropped.",
            [](Context& c, const Vals& a) { return extreme(c, a, false); });
  table.add("pow", "(base, exp)", "`base ** exp`.",
            [](Context& c, const Vals& a) { return binary(c, ast::BinaryOp::Pow, a[0], a[1]); });
  table.add("divmod", "(x, y)", "`(x // y, x % y)`, both of one type.", divide_with_rest);
  table.add("round", "(number)", "The nearest int64, ties to even.", round);
  table.add("number.real", "", "The real part.", [](Context& c, const Vals& a) { return part_of(c, a[0], 0); });
  table.add("number.imag", "", "The imaginary part, which for a real number is zero.",
            [](Context& c, const Vals& a) { return part_of(c, a[0], 1); });
  table.add("number.conjugate", "(self)", "The number with its imaginary part negated.", [](Context& c, const Vals& a) {
    return a[0].type.is_complex() ? Val{a[0].type, {a[0].id(), c.b.op(Op::FNeg, {a[0].parts[1]})}} : a[0];
  });
}

}  // namespace kukri::builtins
