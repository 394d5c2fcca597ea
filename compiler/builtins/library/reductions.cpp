// Reducing an array, whole or along an axis. The calling thread goes through the elements alone, in C order.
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

Items items_in(Context& c, const Vals& a) {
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

enum class Wanted : std::uint8_t { Value, Position, PresentValue, PresentPosition };

Emit extreme(bool greatest, Wanted wanted) {
  return [=](Context& c, const Vals& a) {
    const auto [items, element] = items_in(c, a);
    require((element.is_number() && !element.is_complex()) || element.is_time(), "an array of real numbers or times");
    const Vals options = {items, bool_val(c.b.boolean(greatest)),
                          bool_val(c.b.boolean(wanted >= Wanted::PresentValue))};
    if (wanted == Wanted::PresentPosition)
      return call_prelude(c, "reductions.present_position", {options[0], options[1]});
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

bool has_axes(Type type) { return is_array_like(type) || type.is(TypeKind::Tuple); }

/// How a small array's reduction differs from that of a tuple of its elements.
struct Manner {
  const char* ufunc = nullptr;  ///< It is written out with this, so that it needs no loop.
  bool widens = false;          ///< Integers are added in 64 bits.
  bool keeps_float = false;     ///< It gives a float of the elements' width.
};

Vals running(Context& c, Vals lane, const Manner& manner) {
  for (std::size_t i = 0; i < lane.size(); ++i) {
    if (manner.widens) lane[i] = convert(c, lane[i], start_value(c, total_type(lane[i].type), 0).type);
    if (i > 0) lane[i] = call_builtin(c, manner.ufunc, {lane[i - 1], lane[i]});
  }
  return lane;
}

/// For the arguments `(a, axis, keepdims)`.
Emit with_axes(Emit whole, Manner manner = {}) {
  return [whole = std::move(whole), manner](Context& c, const Vals& a) {
    const Val given = operand_of(c, a[0]);
    const values::Value keeps = require_constant(c, a[2], "keepdims");
    require(keeps.is<values::None>() || keeps.is<bool>(), "an array, an axis, and a bool for keepdims");
    const bool keeps_axes = keeps.integer() == 1;
    const bool is_flat =
        given.type.is(TypeKind::Array)
            ? a[1].is_none() || (given.type.rank() == 1 && axis_argument(c, a[1], 1) == 0)
            : a[1].is_none() && !is_small(given.type) && !std::ranges::any_of(given.type.members(), has_axes);
    if (is_flat && !keeps_axes) return whole(c, {given});
    Small array = small_of(c, given);
    const Shape shape = array.shape;
    const Scalar element = array.element;
    const auto reduce = [&](const Vals& lane) -> Vals {
      if (lane.empty()) return {whole(c, {spilled(c, {element, {0}, {}}).val()})};
      if (manner.ufunc != nullptr)
        return {convert(c, running(c, lane, manner).back(), manner.widens ? total_type(element) : Type(element))};
      const Val result = whole(c, {tuple_of(lane)});
      if (!manner.keeps_float || is_integer(element) || element == Scalar::Bool) return {result};
      return {convert(c, result, result.type.is_complex() ? element : real_part(element))};
    };
    Small result = along_axis(c, array, a[1], reduce);
    if (a[1].is_none()) result.shape.assign(keeps_axes ? shape.size() : 0, 1);
    if (!a[1].is_none() && !keeps_axes) result.shape.erase(result.shape.begin() + axis_argument(c, a[1], array.rank()));
    return fresh(result.val());
  };
}

Val small_mean(Context& c, const Vals& a) {
  const Small array = small_of(c, a[0]);
  const Scalar type = is_integer(array.element) || array.element == Scalar::Bool ? Scalar::Float64 : array.element;
  const Val total = call_builtin(c, "numpy.sum", {array.as(c, type).val(), a[1], a[2]});
  const std::int64_t count =
      a[1].is_none() ? std::ssize(array.items) : array.shape[axis_argument(c, a[1], array.rank())];
  return call_builtin(c, "numpy.divide", {total, convert(c, int64_val(c.b.i64(count)), real_part(type))});
}

Emit cumulative(const char* ufunc) {
  return [ufunc](Context& c, const Vals& a) {
    const Small array = small_of(c, a[0]);
    const Small result = along_axis(c, array, a[1], [&](const Vals& lane) { return running(c, lane, {ufunc, true}); });
    return fresh(result.as(c, total_type(array.element).scalar()).val());
  };
}

Val differences(Context& c, const Vals& a) {
  const std::int64_t times = a[1].is_none() ? 1 : require_constant_integer(c, a[1], "the number of differences");
  require(times > 0, "a positive number of differences");
  return fresh(along_axis(c, small_of(c, a[0]), a[2].is_none() ? int64_val(c.b.i64(-1)) : a[2], [&](Vals lane) {
                 for (std::int64_t round = 0; round < times && !lane.empty(); ++round) {
                   const char* const ufunc = lane.front().type.is(Scalar::Bool) ? "numpy.not_equal" : "numpy.subtract";
                   for (std::size_t i = 0; i + 1 < lane.size(); ++i)
                     lane[i] = call_builtin(c, ufunc, {lane[i + 1], lane[i]});
                   lane.pop_back();
                 }
                 return lane;
               }).val());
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
  const std::string parameters = ", axis=None, keepdims=False";
  const auto both = [&](const std::string& name, const char* doc, const Emit& emit, Manner manner = {}) {
    add_function_and_method(table, name, parameters, doc, with_axes(emit, manner));
  };
  const auto function = [&](const std::string& name, const char* doc, const Emit& emit, Manner manner = {}) {
    table.add("numpy." + name, "(a" + parameters + ")", doc, with_axes(emit, manner));
  };
  constexpr Manner kStatistic = {.keeps_float = true};
  both("sum", "The sum. Integers widen to 64 bits; floats keep their type.", accumulation("reductions.total", 0),
       {"numpy.add", true});
  both("prod", "The product. Integers widen to 64 bits; floats keep their type.", accumulation("reductions.product", 1),
       {"numpy.multiply", true});
  both("mean", "The mean. That of a whole array in memory is a float64 or a complex128.", statistic("reductions.mean"),
       kStatistic);
  for (const char* const name : {"numpy.mean", "array.mean"}) table.add_for_small(name, small_mean);
  both("var", "The population variance, likewise.", statistic("reductions.variance"), kStatistic);
  both("std", "The population's standard deviation, likewise.", statistic("reductions.deviation"), kStatistic);
  both("min", "The least element, or the first NaN or NaT.", extreme(false, Wanted::Value), {"numpy.minimum"});
  both("max", "The greatest element, or the first NaN or NaT.", extreme(true, Wanted::Value), {"numpy.maximum"});
  both("argmin", "The flat position of the first least element, NaN or NaT.", extreme(false, Wanted::Position));
  both("argmax", "The flat position of the first greatest element, NaN or NaT.", extreme(true, Wanted::Position));
  both("any", "Whether some element is true.", of_truths("containers.any_true"));
  both("all", "Whether every element is true.", of_truths("containers.all_true"));
  add_function_and_method(table, "searchsorted", ", v, side='left'", "Where one value belongs in a sorted array.",
                          search_sorted);
  add_function_and_method(table, "cumsum", ", axis=None", "The running sums, as a small array.",
                          cumulative("numpy.add"));
  add_function_and_method(table, "cumprod", ", axis=None", "The running products, as a small array.",
                          cumulative("numpy.multiply"));
  table.add("numpy.diff", "(a, n=1, axis=-1)", "The differences between neighbours, as a small array.", differences);

  function("amin", "As `np.min`.", extreme(false, Wanted::Value), {"numpy.minimum"});
  function("amax", "As `np.max`.", extreme(true, Wanted::Value), {"numpy.maximum"});
  function("nansum", "As `np.sum`, without the NaNs.", accumulation("reductions.present_total", 0));
  function("nanprod", "As `np.prod`, without the NaNs.", accumulation("reductions.present_product", 1));
  function("nanmean", "As `np.mean`, without the NaNs.", statistic("reductions.present_mean"), kStatistic);
  function("nanmin", "As `np.min`, without the NaNs.", extreme(false, Wanted::PresentValue));
  function("nanmax", "As `np.max`, without the NaNs.", extreme(true, Wanted::PresentValue));
  function("nanargmin", "As `np.argmin`, without the NaNs.", extreme(false, Wanted::PresentPosition));
  function("nanargmax", "As `np.argmax`, without the NaNs.", extreme(true, Wanted::PresentPosition));
  function("nanvar", "As `np.var`, without the NaNs.", statistic("reductions.present_variance"), kStatistic);
  function("nanstd", "As `np.std`, without the NaNs.", statistic("reductions.present_deviation"), kStatistic);
  function("median", "The median, or NaN if there is one. It takes time as the square of the length.",
           statistic("reductions.median"), kStatistic);
  function("count_nonzero", "How many elements are true.", of_truths("reductions.count_nonzero"));
}

}  // namespace kukri::builtins
