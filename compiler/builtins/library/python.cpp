// Python's builtins for sequences and types.
#include "compiler/builtins/families/family.hpp"
#include "compiler/builtins/prelude/prelude.hpp"
#include "compiler/builtins/semantics/instance_tests.hpp"
#include "compiler/builtins/semantics/int65.hpp"
#include "compiler/builtins/semantics/iteration.hpp"
#include "compiler/builtins/semantics/objects.hpp"
#include "compiler/builtins/semantics/operators.hpp"
#include "compiler/builtins/semantics/own_methods.hpp"
#include "compiler/builtins/semantics/ranges.hpp"
#include "compiler/builtins/semantics/weak.hpp"
#include "compiler/values/data.hpp"

namespace kukri::builtins {
namespace {

using ir::Op;

Val length(Context& c, const Vals& a) {
  refuse_own_methods(c, a[0].type, {"__len__"});
  if (const auto hook = family_of(a[0].type).as_given.len) {
    if (const std::optional<Val> count = hook(c, a[0])) return *count;
  }
  const Val items = operand_of(c, a[0]);
  if (!items.type.is(Form::Range)) return int64_val(length_of(c, items));
  const ir::ValueId size = range_size(c, items);
  c.raise_unless(c.b.op(Op::SLe, {c.b.i64(0), size}), "OverflowError", "the length of this range is past int64");
  return int64_val(size);
}

Val iterable(Context& c, const Val& value) {
  Val result = operand_of(c, value);
  require_iterable(c, result.type);
  return result;
}

Val zip(Context& c, const Vals& a) {
  Vals members;
  for (const Val& each : std::span(a).first(a.size() - 1)) members.push_back(iterable(c, each));
  const bool is_strict = !a.back().is_none() && require_constant(c, a.back(), "strict").integer() != 0;
  for (std::size_t i = 1; is_strict && i < members.size(); ++i) {
    c.raise_unless(c.b.op(Op::Eq, {length_of(c, members[0]), length_of(c, members[i])}), "ValueError",
                   fmt::format("zip() argument {} has another length than argument 1", i + 1));
  }
  return composite_of(Form::Zip, members);
}

Val enumerate(Context& c, const Vals& a) {
  const Val start = a[1].is_none() ? zero_of(c, Scalar::Int64) : operand_of(c, a[1]);
  require(start.type.is_integer(), "an iterable, and optionally an integer");
  const bool is_wide = start.type.is_int65() || start.type.is(Scalar::UInt64);
  return composite_of(Form::Enumerate,
                      {iterable(c, a[0]), is_wide ? int65_operand(c, start) : convert(c, start, Scalar::Int64)});
}

Val reversed(Context& c, const Vals& a) {
  refuse_own_methods(c, a[0].type, {"__reversed__", "__len__", "__getitem__"});
  return composite_of(Form::Reversed, {iterable(c, a[0])});
}

Val tuple(Context& c, const Vals& a) {
  const std::optional<Vals> items = a[0].is_none() ? Vals() : known_items(c, iterable(c, a[0]));
  if (!items) c.error(Code::NotConstant, "a tuple's length must be known at compile time").raise();
  return tuple_of(*items);
}

Val slice(Context&, const Vals& a) {
  require(!a.empty() && a.size() <= 3, "one to three integers");
  Vals bounds = a.size() == 1 ? Vals{Val(), a[0]} : a;
  bounds.resize(3);
  return composite_of(Form::Slice, bounds);
}

Val type_of(Context& c, const Vals& a) {
  if (const UserClass* const owner = class_of(c, a[0].type)) return lift(c, *owner->value);
  if (may_be_object(c, a[0].type) && !a[0].type.is(TypeKind::Optional))
    return c.split(a[0], [&](const Val& each) { return type_of(c, {each}); });
  return lift(c, values::TypeValue{strong(a[0]).type});
}

Val breakpoint(Context& c, const Vals&) {
  const auto constraints = static_cast<std::int32_t>(c.unit.program.intern("~{memory}"));
  c.b.emit(Op::Assembly, Repr::Void, {}, c.unit.program.intern("brkpt;"), constraints);
  return {};
}

void add_bound_attributes(Table& table, const std::string& owner) {
  int position = 0;
  for (const char* const name : {"start", "stop", "step"}) {
    table.add(owner + "." + name, "", fmt::format("The {}'s {}.", owner, name),
              [position](Context&, const Vals& a) { return members_of(a[0])[position]; });
    ++position;
  }
}

}  // namespace

void add_python_entries(Table& table) {
  table.add("range", "(*bounds)", "As in Python. Its values are int32, int64, uint64 or int65, by its arguments.",
            make_range);
  table.add("numba.prange", "(*bounds)", "The same as `range`: one thread runs all of it.", make_range);
  table.add("len", "(items)",
            "The length of an array's first axis, or of a tuple, range, string, list or dict, as an int64.", length);
  table.add("zip", "(*iterables, strict=False)",
            "Tuples of items, up to the end of the shortest. `strict` compares the lengths before the first.", zip);
  table.add("enumerate", "(iterable, start=0)",
            "Pairs of a count and an item. The count is an int64, or from a uint64 an int65.", enumerate);
  table.add("reversed", "(iterable)", "The items from last to first.", reversed);
  table.add("numba.literal_unroll", "(items)", "Makes a loop over a tuple type its body anew for each member.",
            [](Context& c, const Vals& a) { return composite_of(Form::Unrolled, {iterable(c, a[0])}); });
  table.add("tuple", "(iterable=None)", "The items of something whose length is known at compile time.", tuple);
  table.add("slice", "(*bounds)", "A slice, for use as an index.", slice);
  table.add("sum", "(iterable, start=0)", "The items added to `start`, with the types that `+` gives.",
            in_prelude("containers.total"));
  table.add("any", "(iterable)", "Whether some item is true.", in_prelude("containers.any_true"));
  table.add("all", "(iterable)", "Whether every item is true.", in_prelude("containers.all_true"));
  table.add(
      "isinstance", "(value, classes)",
      "Decided at compile time. `int`, `float` and `complex` mean their 64-bit types.",
      [](Context& c, const Vals& a) { return bool_val(is_instance(c, a[0], require_constant(c, a[1], "the class"))); });
  table.add("type", "(value)", "The value's type, which can be called to convert.", type_of);
  table.add("breakpoint", "()", "Stops in cuda-gdb. It is inline PTX, so only the GPU target has it.", breakpoint);
  add_bound_attributes(table, "range");
  add_bound_attributes(table, "slice");
}

}  // namespace kukri::builtins
