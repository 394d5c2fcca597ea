// kukri.block and kukri.warp. They are written in prelude/collectives.py, over the primitives here.
#include <algorithm>

#include "compiler/builtins/prelude/prelude.hpp"
#include "compiler/builtins/semantics/numeric.hpp"
#include "compiler/builtins/semantics/objects.hpp"
#include "compiler/builtins/semantics/tiles.hpp"

namespace kukri::builtins {
namespace {

using ir::Op;
using ir::ValueId;

constexpr std::int64_t kMostThreads = 1024, kWord = 8;

void require_sendable(const Val& value) {
  require(std::ranges::count(value.type.parts(), Repr::Ptr) == 0 && !holds_tile(value.type),
          "numbers, and tuples and instances of them");
}

/// The address of a part in shared memory that has a row of `count` for each part in turn.
ValueId cell(ir::Builder& b, ValueId room, std::int64_t row_start, Repr part, ValueId position) {
  return b.offset(b.offset(room, b.i64(row_start)), position, byte_size(part));
}

/// `room(value)`: shared memory for a value of its type from each warp.
Val room_for(Context& c, const Vals& a) {
  std::int64_t bytes = 0;
  for (const Repr part : a[0].type.parts()) bytes += std::int64_t{rt::cpu::kWarpSize} * byte_size(part);
  return {Type::pointer(Scalar::UInt8),
          {c.new_global({.space = ir::Global::Space::Shared, .size = bytes, .alignment = 16})}};
}

/// `put(room, position, value)`, or `get(room, position, model)`.
Emit access(bool writes) {
  return [writes](Context& c, const Vals& a) {
    Val value{a[2].type, a[2].parts};
    const ValueId position = convert_id(c, a[1], Scalar::Int64);
    std::int64_t start = 0;
    for (ValueId& part : value.parts) {
      const Repr type = c.b.type_of(part);
      const ValueId address = cell(c.b, a[0].id(), start, type, position);
      start += std::int64_t{rt::cpu::kWarpSize} * byte_size(type);
      if (writes) c.b.store(address, part, byte_size(type));
      if (!writes) part = c.b.load(type, address, byte_size(type));
    }
    return value;
  };
}

/// `from_thread(value, own, source)`. Every thread comes, and the parts go through one room, a word's worth at a time.
Val from_thread(Context& c, const Vals& a) {
  ir::Builder& b = c.b;
  if (!c.unit.exchange_room) {
    c.new_global({.space = ir::Global::Space::Shared, .size = kMostThreads * kWord, .alignment = 16});
    c.unit.exchange_room = c.unit.program.globals.size() - 1;
  }
  const ValueId room = b.global(*c.unit.exchange_room);
  const ValueId own = convert_id(c, a[1], Scalar::Int64);
  const ValueId source = convert_id(c, a[2], Scalar::Int64);
  Val value{a[0].type, a[0].parts};
  for (std::size_t first = 0; first < value.parts.size();) {
    std::vector<std::int64_t> starts;
    b.wait(ir::Wait::Barrier);
    for (std::int64_t used = 0; first + starts.size() < value.parts.size();) {
      const ValueId part = value.parts[first + starts.size()];
      const int size = byte_size(b.type_of(part));
      if (used + size > kWord) break;
      b.store(cell(b, room, starts.emplace_back(used * kMostThreads), b.type_of(part), own), part, size);
      used += size;
    }
    b.wait(ir::Wait::Barrier);
    for (const std::int64_t start : starts) {
      const Repr type = b.type_of(value.parts[first]);
      value.parts[first++] = b.load(type, cell(b, room, start, type, source), byte_size(type));
    }
  }
  return value;
}

/// `by_members(function, a, b)`, for two tuples.
Val by_members(Context& c, const Vals& a) {
  Vals results;
  for (std::size_t i = 0; i < a[1].type.members().size(); ++i)
    results.push_back(c.call(a[0], {member_of(a[1], i), member_of(a[2], i)}));
  return assemble(a[1].type.with_members(types_of(results)), results);
}

Emit is_tuple_without(const char* method) {
  return [method](Context& c, const Vals& a) {
    return bool_val(c.b.boolean(a[0].type.is(TypeKind::Tuple) && !special_method(c, a[0], method)));
  };
}

/// It tells apart the calls in one file.
Val place_number(Context& c) { return {Scalar::Int32, {c.b.i32(c.b.span.end)}}; }

Emit collective(const std::string& group, const std::string& name) {
  return [=](Context& c, Vals a) {
    const std::size_t first_value = name == "reduce" || name == "scan" ? 1 : 0;
    std::ranges::for_each(a.begin() + static_cast<int>(first_value), a.end(), require_sendable);
    if (!a[first_value].type.is(TypeKind::Optional)) a[first_value] = operand_of(c, a[first_value]);
    if (name == "broadcast" && a[1].is_none()) a[1] = int64_val(c.b.i64(0));
    if (group == "block") c.b.emit(Op::Collective, Repr::Void, {});
    if (name == "sort") a = {a[0], tuple_of({a.begin() + 1, a.end()})};
    if (group == "warp") a.push_back(call_prelude(c, "collectives.live_lanes", {place_number(c)}));
    const Type given = a[0].type;
    const bool widens = name.ends_with("sum") && given.is_number() && is_half(given.scalar());
    if (widens) a[0] = convert(c, a[0], Scalar::Float32);
    const Val result = call_prelude(c, "collectives." + group + "_" + name, a);
    return widens ? convert(c, result, given) : result;
  };
}

}  // namespace

void add_collective_entries(Table& table) {
  table.add("numba._primitive.room", "(value)", "Shared memory for one such value from each warp.", room_for);
  table.add("numba._primitive.put", "(room, position, value)", "Stores one there.", access(true));
  table.add("numba._primitive.get", "(room, position, model)", "Loads one.", access(false));
  table.add("numba._primitive.from_thread", "(value, own, source)", "Another thread's value.", from_thread);
  table.add("numba._primitive.by_members", "(function, a, b)",
            "A tuple of the function's results for each pair of members.", by_members);
  table.add("numba._primitive.adds_as_tuple", "(value)", "Whether it is a tuple whose class has no `+` of its own.",
            is_tuple_without("__add__"));
  table.add("numba._primitive.compares_as_tuple", "(value)", "The same for `<`.", is_tuple_without("__lt__"));
  static constexpr std::tuple<const char*, const char*, const char*> kBoth[] = {
      {"sum", "(value)", "The sum of the {}'s values. Tuples are added member by member."},
      {"min", "(value)", "The least of the {}'s values, as `min` picks it."},
      {"max", "(value)", "The greatest of the {}'s values, as `max` picks it."},
      {"reduce", "(function, value)", "The {}'s values, combined in order by an associative function."},
      {"cumsum", "(value)", "The sum of the {}'s values up to this thread's own."},
      {"scan", "(function, value)", "The {}'s values up to this thread's own, combined in order."},
      {"broadcast", "(value, source=0)", "The value of the {}'s thread of this number."}};
  for (const std::string group : {"block", "warp"}) {
    for (const auto& [name, parameters, doc] : kBoth)
      table.add(fmt::format("numba.{}.{}", group, name), parameters, fmt::format(fmt::runtime(doc), group),
                collective(group, name));
  }
  table.add(
      "numba.block.sort", "(key, *values)",
      "A stable sort. Thread t gets the key that comes t-th, or a tuple of that and the values that came with it.",
      collective("block", "sort"));
}

}  // namespace kukri::builtins
