// Python's builtins for sequences and types.
#include "compiler/builtins/iteration.hpp"
#include "compiler/builtins/nulls.hpp"
#include "compiler/builtins/operators.hpp"
#include "compiler/builtins/prelude.hpp"
#include "compiler/builtins/text.hpp"
#include "compiler/eval/data.hpp"
#include "compiler/source/encoding.hpp"

namespace kukri::builtins {
namespace {

using ir::Op;

Val range(Context& c, const Vals& arguments) {
  constexpr std::string_view kNeeds = "one to three integers";
  require(!arguments.empty() && arguments.size() <= 3, kNeeds);
  std::vector<std::vector<Type>> cases;
  for (const Scalar type : {Scalar::Int32, Scalar::Int64, Scalar::UInt64}) cases.emplace_back(arguments.size(), type);
  Vals bounds = convert_to_best(c, arguments, cases, kNeeds);
  const Scalar type = bounds.front().type.scalar();
  if (bounds.size() == 1) bounds.insert(bounds.begin(), zero_of(c, type));
  if (bounds.size() == 2) bounds.push_back(lift(c, Number{type, {1, 0}}));
  c.raise_if(c.b.op(Op::Eq, {bounds[2].id(), zero_of(c, type).id()}), "ValueError", "range() arg 3 must not be zero");
  return composite_of(Form::Range, bounds);
}

Val length(Context& c, const Vals& a) {
  if (is_text(a[0].type)) return call_on_text(c, "length", a);
  if (a[0].type.is(TypeKind::Constant)) {
    const eval::Value& known = c.unit.constants[a[0].type];
    if (known.is<eval::String>()) return int64_val(c.b.i64(character_count(known.as<eval::String>()->text)));
    if (known.is<eval::List>()) return int64_val(c.b.i64(std::ssize(known.as<eval::List>()->items)));
  }
  return int64_val(length_of(c, operand_of(c, a[0])));
}

Val iterable(Context& c, const Val& value) {
  Val result = operand_of(c, value);
  require_iterable(c, result.type);
  return result;
}

Val zip(Context& c, const Vals& arguments) {
  Vals members;
  for (const Val& each : arguments) members.push_back(iterable(c, each));
  return composite_of(Form::Zip, members);
}

Val enumerate(Context& c, const Vals& a) {
  require(a[1].is_none() || a[1].type.is_integer(), "an iterable, and optionally an integer");
  return composite_of(Form::Enumerate, {iterable(c, a[0]),
                                        a[1].is_none() ? zero_of(c, Scalar::Int64) : convert(c, a[1], Scalar::Int64)});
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

bool is_instance(const Context& c, Type type, const eval::Value& classes) {
  if (const auto* several = classes.as<eval::Tuple>()) {
    return std::ranges::any_of(several->items, [&](const eval::Value& each) { return is_instance(c, type, each); });
  }
  if (classes.is_builtin("tuple")) return type.is(TypeKind::Tuple);
  if (const auto* named = classes.as<eval::NamedTupleClass>())
    return type.is(TypeKind::Tuple) && type.name() == named->name && type.labels() == named->labels;
  if (const auto* owner = classes.as<eval::EnumClass>(); owner != nullptr && owner->type) return type == owner->type;
  if (classes.is_builtin("numpy.datetime64")) return type.is(TypeKind::Datetime);
  if (classes.is_builtin("numpy.timedelta64")) return type.is(TypeKind::Timedelta);
  if (classes.is_builtin("numpy.ndarray")) return type.is(TypeKind::Array);
  if (classes.is_builtin("numpy.integer")) return type.is_integer();
  if (classes.is_builtin("numpy.signedinteger")) return type.is_integer() && is_signed(type.scalar());
  if (classes.is_builtin("numpy.unsignedinteger")) return type.is_integer() && !is_signed(type.scalar());
  if (classes.is_builtin("numpy.number")) return type.is_number() && !type.is(Scalar::Bool);
  if (classes.is_builtin("numpy.floating")) return type.is_float();
  if (classes.is_builtin("numpy.complexfloating")) return type.is_complex();
  if (classes.is_builtin("str") && is_text(type)) return true;
  if (classes.is_builtin("str")) return type.is(TypeKind::Constant) && c.unit.constants[type].is<eval::String>();
  const std::optional<Type> wanted = classes.dtype();
  if (!wanted || classes.is<eval::String>()) throw WrongArguments("a value, and a type or a tuple of types");
  return wanted->is_number() ? type.is(wanted->scalar()) : type == *wanted;
}

Val is_instance_row(Context& c, const Vals& a) {
  const eval::Value classes = require_constant(c, a[1], "the class");
  if (!a[0].type.is(TypeKind::Optional)) {
    const bool is_one = is_instance(c, value_if_valid(a[0]).type, classes);
    return bool_val(is_one ? is_valid(c, a[0]) : c.b.boolean(false));
  }
  return bool_val(c.b.select(a[0].id(), c.b.boolean(is_instance(c, a[0].type.element(), classes)),
                             c.b.boolean(is_instance(c, Type(), classes))));
}

Val breakpoint(Context& c, const Vals&) {
  const auto constraints = static_cast<std::int32_t>(c.unit.program.intern("~{memory}"));
  c.b.emit(Op::Assembly, Repr::Void, {}, c.unit.program.intern("brkpt;"), constraints);
  return {};
}

void add_bound_attributes(Table& table, const std::string& family) {
  int position = 0;
  for (const char* const name : {"start", "stop", "step"}) {
    table.add(family + "." + name, "", fmt::format("The {}'s {}.", family, name),
              [position](Context&, const Vals& a) { return members_of(a[0])[position]; });
    ++position;
  }
}

}  // namespace

void add_python_rows(Table& table) {
  table.add("range", "(*bounds)", "As in Python. Its values are int32, int64 or uint64, by its arguments.", range);
  table.add("numba.prange", "(*bounds)", "The same as `range`: one thread runs all of it.", range);
  table.add("len", "(items)", "The length of an array's first axis, or of a tuple, range or string, as an int64.",
            length);
  table.add("zip", "(*iterables)", "Tuples of items, up to the end of the shortest.", zip);
  table.add("enumerate", "(iterable, start=0)", "Pairs of an int64 count and an item.", enumerate);
  table.add("reversed", "(iterable)", "The items from last to first.",
            [](Context& c, const Vals& a) { return composite_of(Form::Reversed, {iterable(c, a[0])}); });
  table.add("numba.literal_unroll", "(items)", "Makes a loop over a tuple type its body anew for each member.",
            [](Context& c, const Vals& a) { return composite_of(Form::Unrolled, {iterable(c, a[0])}); });
  table.add("tuple", "(iterable=None)", "The items of something whose length is known at compile time.", tuple);
  table.add("slice", "(*bounds)", "A slice, for use as an index.", slice);
  table.add("sum", "(iterable, start=0)", "The items added to `start`, with the types that `+` gives.",
            in_prelude("containers.total"));
  table.add("any", "(iterable)", "Whether some item is true.", in_prelude("containers.any_true"));
  table.add("all", "(iterable)", "Whether every item is true.", in_prelude("containers.all_true"));
  table.add("isinstance", "(value, classes)",
            "Decided at compile time. `int`, `float` and `complex` mean their 64-bit types.", is_instance_row);
  table.add("type", "(value)", "The value's type, which can be called to convert.",
            [](Context& c, const Vals& a) { return lift(c, eval::TypeValue{a[0].type}); });
  table.add("breakpoint", "()", "Stops in cuda-gdb. It is inline PTX, so only the GPU target has it.", breakpoint);
  add_bound_attributes(table, "range");
  add_bound_attributes(table, "slice");
}

}  // namespace kukri::builtins
