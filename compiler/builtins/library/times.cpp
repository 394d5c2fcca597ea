// Making, testing and converting datetime64 and timedelta64.
#include "compiler/builtins/semantics/times.hpp"

#include "compiler/builtins/semantics/classes.hpp"
#include "compiler/eval/python/library.hpp"
#include "runtime/types/times.hpp"

namespace kukri::builtins {
namespace {

Val make_time(Context& c, TypeKind kind, const std::string& name, const Vals& a) {
  const values::Value unit = a[1].is_none() ? values::make<values::String>("") : require_constant(c, a[1], "the unit");
  const std::optional<Type> type =
      unit.is<values::String>() ? time_type(kind, unit.as<values::String>()->text) : std::nullopt;
  if (!type) throw WrongArguments("a value, and one of the units Y, M, W, D, h, m, s, ms, us, ns, ps, fs and as");
  if (a[0].is_none() || a[0].type.is(TypeKind::Constant))
    return lift(c, eval::call_library(values::builtin(name), {{require_constant(c, a[0], "the text"), unit}, {}}));
  Val value = operand_of(c, a[0]);
  if (value.type.is(kind) && a[1].is_none()) return value;
  require(value.type.is(kind) || (value.type.is_integer() && (kind == TypeKind::Timedelta || !a[1].is_none())),
          "an integer and a unit, a string literal, or another time of its kind");
  return cast(c, value, *type);
}

}  // namespace

void add_time_entries(Table& table) {
  for (const TypeKind kind : {TypeKind::Datetime, TypeKind::Timedelta}) {
    const std::string family = kind == TypeKind::Datetime ? "datetime64" : "timedelta64";
    const std::string name = "numpy." + family;
    table.add(name, "(value, unit=None)", "A time from a count of units, a string literal or another time.",
              [kind, name](Context& c, const Vals& a) { return make_time(c, kind, name, a); });
    table.add(family + ".astype", "(self, dtype)", "The time in another unit, rounded down, or its count as a number.",
              [](Context& c, const Vals& a) { return cast(c, a[0], require_dtype(c, a[1])); });
    table.add(family + ".dtype", "", "The time's type, with its unit.",
              [](Context& c, const Vals& a) { return lift(c, values::TypeValue{a[0].type, true}); });
  }
  table.add("numpy.isnat", "(x)", "Whether a time is NaT.", [](Context& c, const Vals& a) {
    const Val time = operand_of(c, a[0]);
    require(time.type.is_time(), "a datetime64 or a timedelta64");
    return bool_val(is_not_a_time(c, time));
  });
}

}  // namespace kukri::builtins
