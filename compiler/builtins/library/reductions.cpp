// Reducing a whole array to one value. The calling thread goes through the elements alone, in C order.
#include "compiler/builtins/library/arrays.hpp"
#include "compiler/builtins/prelude/prelude.hpp"
#include "compiler/builtins/semantics/operators.hpp"
#include "compiler/types/merge.hpp"

namespace kukri::builtins {
namespace {

struct Items {
  Val all;
  Type element;
};

/// From the arguments `(a, axis)`.
Items items_in(Context& c, const Vals& a) {
  if (!a[1].is_none()) {
    c.error(Code::NeedsHeap, "reducing along an axis would make a new array, which a kernel cannot")
        .help("reduce one row or column at a time, as in 'a[i, :].sum()'")
        .raise();
  }
  const Val given = operand_of(c, a[0]);
  if (given.type.is(TypeKind::Array)) return {composite_of(Form::Flat, {given}), given.type.element()};
  const Vals members = given.type.is(TypeKind::Tuple) ? members_of(given) : Vals{given};
  std::optional<Type> common = members.empty() ? std::nullopt : std::optional(members.front().type);
  for (const Val& member : members) common = common ? merge(*common, member.type) : std::nullopt;
  if (!common || common->item_size() == 0) throw WrongArguments("an array, or a tuple of numbers");
  return {convert(c, tuple_of(members), Type::tuple(std::vector(members.size(), *common))), *common};
}

/// What a sum or a product is: integers widen to 64 bits.
Type total_type(Type element) {
  return element.is_number() && !element.is_int65() ? arithmetic_type(element.scalar(), element.scalar()) : element;
}

Val start_value(Context& c, Type type, std::int64_t value) {
  if (!type.is_number()) return zero_of(c, type);
  // A 16-bit float soon stops growing, so it is rounded only at the end.
  return lift(c, Number::of(value).to(type.is_float() ? std::max(type.scalar(), Scalar::Float32) : type.scalar()));
}

Emit accumulation(std::string function, std::int64_t start) {
  return [function = std::move(function), start](Context& c, const Vals& a) {
    const auto [items, element] = items_in(c, a);
    require(element.is_number() || (start == 0 && element.is(TypeKind::Timedelta)), "an array of numbers");
    const Type type = total_type(element);
    return convert(c, call_prelude(c, function, {items, start_value(c, type, start)}), type);
  };
}

Emit statistic(std::string function) {
  return [function = std::move(function)](Context& c, const Vals& a) {
    const auto [items, element] = items_in(c, a);
    require(element.is_number() || (function == "reductions.mean" && element.is(TypeKind::Timedelta)),
            "an array of numbers");
    const Type type = element.is_number() ? promote(element.scalar(), Scalar::Float64) : element;
    return call_prelude(c, function, {items, zero_of(c, type)});
  };
}

enum class Wanted : std::uint8_t { Value, Position, PresentValue };

Emit extreme(bool greatest, Wanted wanted) {
  return [=](Context& c, const Vals& a) {
    const auto [items, element] = items_in(c, a);
    require((element.is_number() && !element.is_complex()) || element.is_time(), "an array of real numbers or times");
    const Vals options = {items, bool_val(c.b.boolean(greatest)),
                          bool_val(c.b.boolean(wanted == Wanted::PresentValue))};
    return members_of(call_prelude(c, "reductions.find_extreme", options))[wanted == Wanted::Position ? 1 : 0];
  };
}

Emit of_truths(std::string function) {
  return [function = std::move(function)](Context& c, const Vals& a) {
    return call_prelude(c, function, {items_in(c, a).all});
  };
}

Array vector_argument(Context& c, const Val& value) {
  Array array = array_argument(c, value);
  require(array.type.rank() == 1, "an array of one dimension");
  return array;
}

Val dot(Context& c, const Vals& a) {
  const Array x = vector_argument(c, a[0]);
  const Array y = vector_argument(c, a[1]);
  require(x.element().is_number() && y.element().is_number(), "arrays of numbers");
  const Scalar type = promote(x.element().scalar(), y.element().scalar());
  return convert(c, call_prelude(c, "reductions.dot", {x.val(), y.val(), start_value(c, total_type(type), 0)}), type);
}

Val search_sorted(Context& c, const Vals& a) {
  const std::string side =
      a[2].is_none() ? "left" : values::to_text(require_constant(c, a[2], "the side")).value_or("");
  require(side == "left" || side == "right", "the side 'left' or 'right'");
  return call_prelude(c, "reductions.search_sorted",
                      {vector_argument(c, a[0]).val(), a[1], bool_val(c.b.boolean(side == "right"))});
}

}  // namespace

void add_reduction_entries(Table& table) {
  const auto both = [&](const std::string& name, const char* doc, const Emit& emit) {
    add_function_and_method(table, name, ", axis=None", doc, emit);
  };
  both("sum", "The sum. Integers widen to 64 bits; floats keep their type.", accumulation("reductions.total", 0));
  both("prod", "The product. Integers widen to 64 bits; floats keep their type.",
       accumulation("reductions.product", 1));
  both("mean", "The mean, in float64 or complex128.", statistic("reductions.mean"));
  both("var", "The population variance, in float64.", statistic("reductions.variance"));
  both("std", "The population's standard deviation, in float64.", statistic("reductions.deviation"));
  both("min", "The least element, or the first NaN or NaT.", extreme(false, Wanted::Value));
  both("max", "The greatest element, or the first NaN or NaT.", extreme(true, Wanted::Value));
  both("argmin", "The flat position of the first least element, NaN or NaT.", extreme(false, Wanted::Position));
  both("argmax", "The flat position of the first greatest element, NaN or NaT.", extreme(true, Wanted::Position));
  both("any", "Whether some element is true.", of_truths("containers.any_true"));
  both("all", "Whether every element is true.", of_truths("containers.all_true"));
  add_function_and_method(table, "dot", ", b", "The sum of the products of two arrays of one dimension.", dot);
  add_function_and_method(table, "searchsorted", ", v, side='left'", "Where one value belongs in a sorted array.",
                          search_sorted);

  const auto function = [&](const std::string& name, const char* doc, const Emit& emit) {
    table.add("numpy." + name, "(a, axis=None)", doc, emit);
  };
  function("amin", "As `np.min`.", extreme(false, Wanted::Value));
  function("amax", "As `np.max`.", extreme(true, Wanted::Value));
  function("nansum", "As `np.sum`, without the NaNs.", accumulation("reductions.present_total", 0));
  function("nanprod", "As `np.prod`, without the NaNs.", accumulation("reductions.present_product", 1));
  function("nanmean", "As `np.mean`, without the NaNs.", statistic("reductions.present_mean"));
  function("nanmin", "As `np.min`, without the NaNs.", extreme(false, Wanted::PresentValue));
  function("nanmax", "As `np.max`, without the NaNs.", extreme(true, Wanted::PresentValue));
  function("count_nonzero", "How many elements are true.", of_truths("reductions.count_nonzero"));
}

}  // namespace kukri::builtins
