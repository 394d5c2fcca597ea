// Python's builtins for numbers, and numbers' attributes.
#include "compiler/builtins/prelude/prelude.hpp"
#include "compiler/builtins/semantics/checks.hpp"
#include "compiler/builtins/semantics/int65.hpp"
#include "compiler/builtins/semantics/iteration.hpp"
#include "compiler/builtins/semantics/numeric.hpp"
#include "compiler/builtins/semantics/objects.hpp"
#include "compiler/builtins/semantics/operators.hpp"
#include "compiler/builtins/semantics/small.hpp"
#include "compiler/builtins/semantics/times.hpp"
#include "compiler/builtins/semantics/weak.hpp"
#include "compiler/eval/python/library.hpp"
#include "compiler/types/merge.hpp"

namespace kukri::builtins {
namespace {

using ir::Op;
using ir::ValueId;

Val absolute(Context& c, const Vals& a) {
  if (is_array_like(a[0].type)) return call_builtin(c, "numpy.absolute", a);
  if (a[0].type.is(TypeKind::Timedelta)) return absolute_time(c, a[0]);
  Val x = number_operand(c, a[0]);
  if (x.type.is_int65()) return to_int65(c, magnitude_of(c, x));
  const Scalar type = x.type.scalar();
  if (is_complex(type)) return call_builtin(c, "math.hypot", {part_of(c, x, 0), part_of(c, x, 1)});
  if (is_float(type)) return {x.type, {c.b.op(Op::FAbs, {x.id()})}};
  if (type == Scalar::Bool) return convert(c, x, Scalar::Int8);
  if (is_unsigned(type)) return x;
  return {type, {c.b.op(Op::SMax, {x.id(), c.b.op(Op::Sub, {zero_of(c, type).id(), x.id()})})}};
}

Val extreme_of_two(Context& c, const Val& left, const Val& right, bool least) {
  if (mixes_signs(left.type, right.type)) {
    const Val x = to_int65(c, left);
    const Val y = to_int65(c, right);
    Val chosen = select(c, compare_int65(c, ast::CompareOp::Lt, x, y), least ? x : y, least ? y : x);
    if (!least && (c.b.known_truth(x.parts[1]) == false || c.b.known_truth(y.parts[1]) == false))
      chosen.parts[1] = c.b.boolean(false);
    return chosen;
  }
  const Scalar type = merge(left.type, right.type).value_or(left.type).scalar();
  const ValueId x = convert_id(c, left, type);
  const ValueId y = convert_id(c, right, type);
  if (left.type.is_float() && right.type.is_float()) return {type, {c.b.op(least ? Op::FMin : Op::FMax, {x, y})}};
  if (is_float(type)) return {type, {c.b.select(least ? c.b.op(Op::FLt, {y, x}) : c.b.op(Op::FLt, {x, y}), y, x)}};
  return {type, {c.b.op(is_signed(type) ? (least ? Op::SMin : Op::SMax) : (least ? Op::UMin : Op::UMax), {x, y})}};
}

Val extreme_by_key(Context& c, const Vals& given, const Val& key, bool least) {
  const std::optional<Vals> items = given.size() == 1 ? known_items(c, operand_of(c, given[0])) : given;
  if (!items) c.error(Code::NotConstant, "with a key, the number of items must be known at compile time").raise();
  require(!items->empty(), "at least one item");
  Val best = items->front();
  Val best_key = c.call(key, {best});
  for (const Val& next : std::span(*items).subspan(1)) {
    const Val next_key = c.call(key, {next});
    const ValueId is_better = compare(c, least ? ast::CompareOp::Lt : ast::CompareOp::Gt, next_key, best_key);
    best = first_that_holds(c, {{is_better, next}, {is_better, best}});
    best_key = first_that_holds(c, {{is_better, next_key}, {is_better, best_key}});
  }
  return {best.type, best.parts};
}

Val extreme(Context& c, Vals values, bool least) {
  const Val key = values.back();
  values.pop_back();
  if (!key.is_none()) return extreme_by_key(c, values, key, least);
  if (values.size() == 1 && values[0].type.is(TypeKind::Array))
    return call_prelude(c, least ? "containers.least" : "containers.greatest", values);
  if (values.size() == 1) values = known_items(c, operand_of(c, values[0])).value_or(Vals());
  require(!values.empty(), "two or more numbers, or one tuple or array");
  if (values.front().type.is_time()) return extreme_time(c, values, least);
  if (may_be_object(c, values.front().type) || values.front().type.is(TypeKind::Tuple)) {
    Val best = values.front();
    for (const Val& next : std::span(values).subspan(1)) {
      const ValueId is_better = compare(c, least ? ast::CompareOp::Lt : ast::CompareOp::Gt, next, best);
      best = first_that_holds(c, {{is_better, next}, {is_better, best}});
    }
    return {best.type, best.parts};
  }
  for (Val& value : values) value = real_operand(c, value);
  values = settle_weak(c, std::move(values));
  Val best = values.front();
  for (std::size_t i = 1; i < values.size(); ++i) best = extreme_of_two(c, best, values[i], least);
  return best;
}

Val make_complex(Context& c, const Vals& given) {
  const Vals a = settle_weak(c, given);
  const Val x = a[0].is_none() ? zero_of(c, Scalar::Float64) : number_operand(c, a[0]);
  if (a[1].is_none()) return convert(c, x, x.type.is(Scalar::Float32) ? Scalar::Complex64 : Scalar::Complex128);
  if (x.type.is_complex() || a[1].type.is_complex()) {
    const Val turned =
        binary(c, ast::BinaryOp::Mult, number_operand(c, a[1]), weak(lift(c, Number::of(std::complex<double>(0, 1)))));
    return binary(c, ast::BinaryOp::Add, x, turned);
  }
  const bool narrow = x.type.is(Scalar::Float32) && a[1].type.is(Scalar::Float32);
  const Scalar part = narrow ? Scalar::Float32 : Scalar::Float64;
  return {narrow ? Scalar::Complex64 : Scalar::Complex128,
          {convert_id(c, real_operand(c, x), part), convert_id(c, real_operand(c, a[1]), part)}};
}

Val divide_with_rest(Context& c, const Vals& a) {
  Vals x = {operand_of(c, a[0]), operand_of(c, a[1])};
  if (!mixes_signs(x[0].type, x[1].type))
    x = convert_to_one_of(c, x, {Scalar::Int64, Scalar::UInt64, Scalar::Float32, Scalar::Float64}, "two real numbers");
  return tuple_of({written_binary(c, ast::BinaryOp::FloorDiv, x[0], x[1]), binary(c, ast::BinaryOp::Mod, x[0], x[1])});
}

Val power(Context& c, const Vals& a) {
  if (a[2].is_none()) return written_binary(c, ast::BinaryOp::Pow, a[0], a[1]);
  Vals integers;
  for (const Val& each : a) integers.push_back(whole_operand(c, each));
  const Scalar type = arithmetic_type(integers[2].type.scalar(), integers[2].type.scalar());
  if (!integers[2].type.is_int65()) integers[2] = convert(c, integers[2], type);
  return convert(c, call_prelude(c, "integers.modular_power", integers), integers[2].type);
}

Val round(Context& c, const Vals& a) {
  const Val x = strong(real_operand(c, a[0]));
  const bool may_pass_int64 = x.type.is_int65() || x.type.is(Scalar::UInt64);
  if (a[1].is_none() && may_pass_int64) return to_int65(c, x);
  if (a[1].is_none()) return convert(c, x.type.is_float() ? apply(c, Op::RoundEven, {x}) : x, Scalar::Int64);
  require(operand_of(c, a[1]).type.is_integer(), "a real number, and an integer for the digits");
  const Val digits = int64_val(clamped_to_int64(c, int65_operand(c, operand_of(c, a[1]))));
  if (x.type.is_float()) return call_prelude(c, "rounding.float_to_digits", {x, digits});
  if (x.type.is_int65()) {
    const Val size = to_int65(c, call_prelude(c, "rounding.integer_to_digits", {magnitude_of(c, x), digits}));
    return select(c, x.parts[1], unary(c, ast::UnaryOp::USub, size), size);
  }
  const Scalar wide = arithmetic_type(x.type.scalar(), x.type.scalar());
  return call_prelude(c, "rounding.integer_to_digits", {convert(c, x, wide), digits});
}

/// The magnitude's bits, counted by `op`.
ValueId count_bits(Context& c, const Val& value, Op op) {
  const Val x = whole_operand(c, value);
  return c.b.op(op, {c.b.resize(absolute(c, {x}).id(), Repr::I64, false)});
}

void add_method_entries(Table& table) {
  table.add("number.real", "", "The real part.",
            [](Context& c, const Vals& a) { return a[0].type.is_complex() ? part_of(c, a[0], 0) : a[0]; });
  table.add("number.imag", "", "The imaginary part, which for a real number is zero.",
            [](Context& c, const Vals& a) { return part_of(c, a[0], 1); });
  table.add("number.conjugate", "(self)", "The number with its imaginary part negated.", [](Context& c, const Vals& a) {
    return a[0].type.is_complex() ? Val{a[0].type, {a[0].id(), c.b.op(Op::FNeg, {a[0].parts[1]})}} : a[0];
  });
  table.add("number.bit_count", "(self)", "The ones in an integer's magnitude, as an int64.",
            [](Context& c, const Vals& a) { return int64_val(count_bits(c, a[0], Op::PopCount)); });
  table.add("number.bit_length", "(self)", "The bits that an integer's magnitude needs, as an int64.",
            [](Context& c, const Vals& a) {
              return int64_val(c.b.op(Op::Sub, {c.b.i64(64), count_bits(c, a[0], Op::LeadingZeros)}));
            });
  table.add("number.is_integer", "(self)", "Whether a real number is finite and whole.", [](Context& c, const Vals& a) {
    const Val x = float_operand(c, a[0]);
    const Val fraction = apply(c, Op::FSub, {x, apply(c, Op::FTrunc, {x})});
    return bool_val(c.b.op(Op::FEq, {fraction.id(), zero_of(c, x.type).id()}));
  });
  table.add("number.item", "(self)", "The number as an int64, a float64 or a complex128, as Python's are.",
            [](Context& c, const Vals& a) {
              const Scalar type = a[0].type.scalar();
              if (type == Scalar::Bool || type == Scalar::UInt64 || a[0].type.is_int65()) return a[0];
              return convert(c, a[0], promote(type, is_whole(type) ? Scalar::Int64 : Scalar::Float64));
            });
  table.add("number.dtype", "", "Its type.",
            [](Context& c, const Vals& a) { return lift(c, values::TypeValue{strong(a[0].type), true}); });
  table.add("number.astype", "(self, dtype)", "The number in another type.",
            [](Context& c, const Vals& a) { return construct(c, require_dtype(c, a[1]), {a[0]}); });
  table.add("number.view", "(self, dtype)", "A real number's bits, as another real type of the same size.",
            [](Context& c, const Vals& a) {
              const Type to = require_dtype(c, a[1]);
              const auto has_bits = [](Type type) { return type.is_integer() || type.is_float(); };
              require(has_bits(a[0].type) && has_bits(to) && to.item_size() == a[0].type.item_size(),
                      "an integer or a float, and such a type of the same size");
              return reinterpret(c, a[0], to.scalar());
            });
}

}  // namespace

void add_number_entries(Table& table) {
  table.add("bool", "(x=False)", "Whether x is true. A NaN is.",
            [](Context& c, const Vals& a) { return bool_val(truth(c, a[0])); });
  table.add("int", "(x)", "An integer keeps its type. A float is truncated to int64, saturating; a NaN gives 0.",
            [](Context& c, const Vals& a) {
              const Val x = real_operand(c, a[0]);
              return x.type.is_integer() ? x : convert(c, x, Scalar::Int64);
            });
  table.add("float", "(x)", "A float keeps its type; an integer, or a literal such as 'inf', gives float64.",
            [](Context& c, const Vals& a) {
              if (const std::optional<values::Value> known = lower(c, a[0]); known && known->is<values::String>())
                return lift(c, eval::call_library(values::builtin("float"), {{*known}, {}}));
              const Val x = real_operand(c, a[0]);
              return x.type.is_float() ? x : convert(c, x, Scalar::Float64);
            });
  table.add("complex", "(real=0, imag=0)", "complex64 from float32 parts, and otherwise complex128.", make_complex);
  table.add("abs", "(x)", "Keeps the type; a complex number gives its real type.", absolute);
  table.add("min", "(*values, key=None)", "The least, in the merged type. Between floats a NaN is dropped.",
            [](Context& c, const Vals& a) { return extreme(c, a, true); });
  table.add("max", "(*values, key=None)", "The greatest, in the merged type. Between floats a NaN is dropped.",
            [](Context& c, const Vals& a) { return extreme(c, a, false); });
  table.add("pow", "(base, exp, mod=None)", "`base ** exp`; with `mod`, its exact remainder, for `exp` from 0 up.",
            power);
  table.add("divmod", "(x, y)", "`(x // y, x % y)`, both of one type.", divide_with_rest);
  table.add("round", "(number, ndigits=None)",
            "The nearest int64, or with `ndigits` the nearest such decimal. Ties go to even.", round);
  add_method_entries(table);
}

}  // namespace kukri::builtins
