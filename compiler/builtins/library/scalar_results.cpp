// Further functions of `math` and NumPy that give one number, and the methods of a record.
#include "compiler/builtins/library/arrays.hpp"
#include "compiler/builtins/prelude/prelude.hpp"
#include "compiler/builtins/semantics/elementwise.hpp"
#include "compiler/builtins/semantics/numeric.hpp"
#include "compiler/builtins/semantics/operators.hpp"
#include "compiler/builtins/semantics/records.hpp"
#include "compiler/builtins/semantics/strings.hpp"

namespace kukri::builtins {
namespace {

Val prelude(Context& c, const std::string& name, const Vals& arguments) {
  return call_prelude(c, "scalar_results." + name, arguments);
}

/// An array in memory as it is, and anything else as a small array. It must have one axis.
Val vector_of(Context& c, const Val& given) {
  const Val present = operand_of(c, given);
  Val vector = present.type.is(TypeKind::Array) ? present : small_of(c, present).val();
  require(is_array_like(vector.type) && vector.type.rank() == 1, "arrays of one dimension");
  return vector;
}

Val exact_sum(Context& c, const Vals& a) {
  // Floats that do not overlap have 53 bits each, of the 2,098 that a float64 spans; in practice far fewer are needed.
  constexpr std::int64_t kPartials = 64;
  const Val dtype = lift(c, values::TypeValue{Scalar::Float64});
  return prelude(c, "exact_sum", {a[0], call_builtin(c, "cuda.local.array", {int64_val(c.b.i64(kPartials)), dtype})});
}

Emit counting(std::string name) {
  return [name = std::move(name)](Context& c, const Vals& a) {
    const Val n = convert(c, whole_operand(c, a[0]), Scalar::Int64);
    return prelude(c, name, {n, a[1].is_none() ? n : convert(c, whole_operand(c, a[1]), Scalar::Int64)});
  };
}

Val interpolate(Context& c, const Vals& a) {
  const Val xs = vector_of(c, a[1]);
  const Val ys = vector_of(c, a[2]);
  const Emit at_one = [&](Context& inner, const Vals& x) {
    return prelude(inner, "interpolate",
                   {convert(inner, real_operand(inner, x[0]), Scalar::Float64), xs, ys, a[3], a[4]});
  };
  return elementwise(at_one)(c, {a[0], Val()});
}

Val polynomial(Context& c, const Vals& a) {
  const Val coefficients = vector_of(c, a[0]);
  const Emit at_one = [&](Context& inner, const Vals& x) {
    return prelude(inner, "polynomial", {coefficients, number_operand(inner, x[0])});
  };
  return elementwise(at_one)(c, {a[1], Val()});
}

Val average(Context& c, const Vals& a) {
  if (a[2].is_none()) return call_builtin(c, "numpy.mean", {a[0], a[1]});
  require(a[1].is_none(), "weights only without an axis");
  return prelude(c, "weighted_mean", {vector_of(c, a[0]), vector_of(c, a[2])});
}

Val peak_to_peak(Context& c, const Vals& a) {
  const Val greatest = call_builtin(c, "numpy.max", a);
  return call_builtin(c, "numpy.subtract", {greatest, call_builtin(c, "numpy.min", a)});
}

bool are_in_memory(const Vals& a) {
  return a[0].type.is(TypeKind::Array) && a[0].type.kind() == a[1].type.kind() && a[0].type.rank() == a[1].type.rank();
}

Val array_equal(Context& c, const Vals& a) {
  if (are_in_memory(a)) return prelude(c, "all_equal", a);
  if (shape_of(c, a[0]) != shape_of(c, a[1])) return bool_val(c.b.boolean(false));
  return call_builtin(c, "numpy.all", {call_builtin(c, "numpy.equal", a)});
}

Val all_close(Context& c, const Vals& a) {
  return are_in_memory(a) ? prelude(c, "all_close", a)
                          : call_builtin(c, "numpy.all", {call_builtin(c, "numpy.isclose", a)});
}

Val without_specials(Context& c, const Vals& a) {
  const Emit of_one = [&](Context& inner, const Vals& x) {
    const Val number = real_operand(inner, x[0]);
    return number.type.is_float()
               ? prelude(inner, "finite", {convert(inner, number, number.type.scalar()), a[1], a[2], a[3]})
               : number;
  };
  return elementwise(of_one)(c, {a[0], Val()});
}

Val fused(Context& c, const Vals& a) {
  return apply(c, ir::Op::Fma, convert_to_one_of(c, a, {Scalar::Float32, Scalar::Float64}, "three real numbers"));
}

Val is_scalar(Context& c, const Vals& a) {
  const Type type = a[0].type.is(TypeKind::Optional) ? a[0].type.element() : a[0].type;
  const bool is_one =
      type.is_number() || type.is_time() || type.is_int_enum() || type.is(TypeKind::Record) || is_string(c, type);
  return bool_val(is_one && a[0].type.is(TypeKind::Optional) ? a[0].id() : c.b.boolean(is_one));
}

Val copy_record(Context& c, const Vals& a) {
  const Type type = a[0].type.placed(false, true);
  Val copy{type, {c.b.local(type.item_size(), type.alignment())}};
  assign_record(c, copy, a[0]);
  return copy;
}

Val fields_as_tuple(Context& c, const Vals& a) {
  Vals members;
  for (const Field& field : a[0].type.fields()) {
    const Val held = get_field(c, a[0], field);
    members.push_back(held.type.is(TypeKind::Record) ? fields_as_tuple(c, {held})
                      : held.type.is_number()        ? call_builtin(c, "number.item", {held})
                                                     : held);
  }
  return tuple_of(members);
}

}  // namespace

void add_scalar_result_entries(Table& table) {
  table.add("math.prod", "(iterable, start=1)", "The items multiplied, with the types that `*` gives.",
            in_prelude("scalar_results.product"));
  table.add("math.sumprod", "(p, q)", "The sum of the products, in order.",
            in_prelude("scalar_results.sum_of_products"));
  table.add("math.dist", "(p, q)", "The distance between two points, a float64.",
            in_prelude("scalar_results.distance"));
  table.add("math.fsum", "(iterable)", "The exact sum, rounded once to float64.", exact_sum);
  table.add("math.comb", "(n, k)", "The ways to choose, or `OverflowError` past int64.", counting("combinations"));
  table.add("math.perm", "(n, k=None)", "The same, in order.", counting("permutations"));
  table.add("math.fma", "(x, y, z)", "`x * y + z`, rounded once.", fused);
  table.add("numpy.interp", "(x, xp, fp, left=None, right=None)", "Linear interpolation in a sorted table.",
            interpolate);
  table.add("numpy.polyval", "(p, x)", "A polynomial's value, by Horner's rule.", polynomial);
  table.add("numpy.average", "(a, axis=None, weights=None)", "The mean, with weights for one dimension.", average);
  table.add("numpy.ptp", "(a, axis=None)", "The greatest element less the least.", peak_to_peak);
  table.add("numpy.trapezoid", "(y, x=None, dx=1.0)", "The trapezoid rule, in one dimension.",
            [](Context& c, const Vals& a) {
              return prelude(c, "trapezoid", {vector_of(c, a[0]), a[1].is_none() ? a[1] : vector_of(c, a[1]), a[2]});
            });
  table.add("numpy.array_equal", "(a1, a2)", "Whether the shapes and the elements are equal.", array_equal);
  table.add("numpy.allclose", "(a, b, rtol=1e-05, atol=1e-08)", "Whether `np.isclose` holds everywhere.", all_close);
  table.add("numpy.nan_to_num", "(x, copy=True, nan=0.0, posinf=None, neginf=None)",
            "Finite numbers in place of the others.", [](Context& c, const Vals& a) {
              require(a[1].is_none() || require_constant(c, a[1], "copy").integer() == 1, "no copy=False");
              return without_specials(c, {a[0], a[2], a[3], a[4]});
            });
  table.add("numpy.isscalar", "(element)", "Whether it is a number, a time, a record or a string.", is_scalar);
  table.add("record.copy", "(self)", "A record of the thread's own, one for each call in the source.", copy_record);
  for (const char* const name : {"record.item", "record.tolist"})
    table.add(name, "(self)", "The fields as a tuple.", fields_as_tuple);
}

}  // namespace kukri::builtins
