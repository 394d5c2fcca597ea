// `container[index]`, read and written.
#include "compiler/builtins/array.hpp"
#include "compiler/builtins/iteration.hpp"
#include "compiler/builtins/operators.hpp"
#include "compiler/builtins/weak.hpp"
#include "compiler/eval/operators.hpp"
#include "runtime/text.hpp"

namespace kukri::builtins {

using ir::Op;
using ir::ValueId;

namespace {

/// Up to this many values are chosen among with selects; more go through memory.
constexpr std::size_t kLongestSelectChain = 16;

/// Constants that count up by one, as the tags of a tuple of functions usually do, need no table.
std::optional<ValueId> count_up(ir::Builder& b, const ir::ValueIds& values, ValueId position) {
  const std::optional<std::int64_t> first = b.known(values.front());
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (!first || b.known(values[i]) != static_cast<std::int64_t>(*first + i)) return std::nullopt;
  }
  return b.op(Op::Add, {b.resize(position, b.type_of(values.front()), false), values.front()});
}

ValueId choose(Context& c, const ir::ValueIds& values, ValueId position) {
  ir::Builder& b = c.b;
  const Repr type = b.type_of(values.front());
  if (const std::optional<ValueId> counted = count_up(b, values, position)) return *counted;
  if (values.size() <= kLongestSelectChain) {
    ValueId chosen = values.back();
    for (std::int64_t i = std::ssize(values) - 1; i-- > 0;)
      chosen = b.select(b.op(Op::Eq, {position, b.i64(i)}), values[i], chosen);
    return chosen;
  }
  const int size = byte_size(type);
  std::string bytes;
  for (const ValueId value : values) {
    if (const std::optional<std::uint64_t> bits = b.function().constant(value))
      bytes.append(reinterpret_cast<const char*>(&*bits), size);
  }
  const std::int64_t total = std::ssize(values) * size;
  const bool all_known = std::ssize(bytes) == total;
  const ValueId table =
      all_known ? c.new_global({.size = total, .alignment = size, .bytes = std::move(bytes)}) : b.local(total, size);
  for (std::int64_t i = 0; !all_known && i < std::ssize(values); ++i)
    b.store(b.offset(table, b.i64(i), size), values[i], size);
  return b.load(type, b.offset(table, position, size), size);
}

Val slice_tuple(Context& c, const Vals& members, const Val& slice) {
  eval::Values positions;
  for (eval::Int i = 0; i < std::ssize(members); ++i) positions.emplace_back(i);
  Vals part;
  for (const eval::Value& position : eval::items_of(
           eval::subscript(eval::make<eval::Tuple>(positions), require_constant(c, slice, "a tuple's slice")))) {
    part.push_back(members[eval::require_int64(position)]);
  }
  return tuple_of(part);
}

Val tuple_item(Context& c, const Val& tuple, const Val& index) {
  ir::Builder& b = c.b;
  const Vals members = members_of(tuple);
  if (index.type.is(Form::Slice)) return slice_tuple(c, members, index);
  if (!index.type.is_integer() && !index.type.is(Scalar::Bool))
    c.error(Code::Index, "a tuple cannot be indexed with {}", index.type.str()).raise();
  const ValueId given = convert_id(c, index, Scalar::Int64);
  const ValueId count = b.i64(std::ssize(members));
  const ValueId position = is_signed(index.type.scalar()) ? b.op(Op::WrapIndex, {given, count}) : given;
  if (const std::optional<std::int64_t> known = b.known(position); known || members.empty()) {
    if (known && *known >= 0 && *known < std::ssize(members)) return members[*known];
    c.error(Code::Index, "this index is out of range for a tuple of {}", count_of(members.size(), "member")).raise();
  }
  if (!common_member_type(tuple.type)) {
    c.error(Code::NotConstant, "the members of {} differ in type, so its index must be known at compile time",
            tuple.type.str())
        .help("convert the members to one type, or loop over the tuple")
        .raise();
  }
  c.raise_if(
      b.op(Op::ULe, {count, position}), "IndexError",
      fmt::format("tuple index {} is out of range for {}", rt::kFailureValueMark, count_of(members.size(), "member")),
      {given});
  return tuple_member_at(c, tuple, position);
}

ValueId pointee(Context& c, const Val& pointer, const Val& index) {
  if (!index.type.is_integer()) c.error(Code::Index, "a pointer cannot be indexed with {}", index.type.str()).raise();
  return c.b.offset(pointer.id(), convert_id(c, index, Scalar::Int64), pointer.type.element().item_size());
}

void assign_view(Context& c, const Array& view, const Val& value) {
  if (value.type.is(TypeKind::Tuple) && view.type.rank() > 0) {
    const Vals members = members_of(value);
    const ValueId count = c.b.i64(std::ssize(members));
    c.raise_if(
        c.b.op(Op::Ne, {view.shape.front(), count}), "ValueError",
        fmt::format("cannot assign {} to a slice of {}", count_of(members.size(), "value"), rt::kFailureValueMark),
        {view.shape.front()});
    for (std::int64_t i = 0; i < std::ssize(members); ++i) set_item(c, view.val(), int64_val(c.b.i64(i)), members[i]);
    return;
  }
  const Val element = convert(c, value, view.element());
  for_each_position(c, view.shape, [&](const ir::ValueIds& positions) {
    store_element(c, view.element(), view.address(c.b, positions), view.alignment(), element);
  });
}

}  // namespace

std::optional<Type> common_member_type(Type tuple) {
  const std::vector<Type>& members = tuple.members();
  if (members.empty()) return std::nullopt;
  if (std::ranges::count(members, members.front()) == std::ssize(members)) return members.front();
  const auto differs_in_weakness_alone = [&](Type member) { return strong(member) == strong(members.front()); };
  if (std::ranges::all_of(members, differs_in_weakness_alone)) return strong(members.front());
  std::vector<Type> constants;
  for (const Type member : members) {
    if (!member.is(TypeKind::Constant) && !member.is(TypeKind::Choice)) return std::nullopt;
    std::ranges::copy(member.is(TypeKind::Choice) ? member.members() : std::vector{member},
                      std::back_inserter(constants));
  }
  return Type::choice(std::move(constants));
}

Val tuple_member_at(Context& c, const Val& tuple, ValueId position) {
  const std::optional<Type> type = common_member_type(tuple.type);
  if (!type)
    c.error(Code::NotIterable, "the members of {} differ in type, so only a plain 'for' can go through them",
            tuple.type.str())
        .raise();
  std::vector<ir::ValueIds> columns(type->parts().size());
  for (const Val& member : members_of(tuple)) {
    const Val converted = convert(c, member, *type);
    for (std::size_t i = 0; i < columns.size(); ++i) columns[i].push_back(converted.parts[i]);
  }
  Val chosen{*type, {}};
  for (const ir::ValueIds& column : columns) chosen.parts.push_back(choose(c, column, position));
  return chosen;
}

Val get_item(Context& c, const Val& container, const Val& index) {
  const Val object = operand_of(c, container);
  const Type type = object.type;
  if (type.is(TypeKind::Array)) {
    const auto [view, is_element] = select_from(c, object, index);
    return is_element ? load_element(c, view.element(), view.data, view.alignment()) : view.val();
  }
  if (type.is(TypeKind::Tuple)) return tuple_item(c, object, operand_of(c, index));
  if (type.is(TypeKind::Pointer))
    return load_element(c, type.element(), pointee(c, object, index), type.element().alignment());
  if (type.is(Form::Flat)) return get_item(c, members_of(object).front(), flat_index(c, object, index));
  if (type.is(TypeKind::Constant)) {
    const eval::Value& known = c.unit.constants[type];
    if (known.is<eval::Dict>() || known.is<eval::List>() || known.is<eval::TypeValue>()) {
      if (known.is<eval::List>() && !lower(c, index))
        return tuple_item(c, lift(c, eval::make<eval::Tuple>(eval::items_of(known))), index);
      return lift(c, eval::subscript(known, require_constant(c, index, "this key")), c.b.span.text());
    }
  }
  c.error(Code::Index, "{} cannot be indexed", type.str()).raise();
}

void set_item(Context& c, const Val& container, const Val& index, const Val& value) {
  const Val object = operand_of(c, container);
  const Type type = object.type;
  if (type.is(TypeKind::Pointer))
    return store_element(c, type.element(), pointee(c, object, index), type.element().alignment(), value);
  if (type.is(Form::Flat)) return set_item(c, members_of(object).front(), flat_index(c, object, index), value);
  if (type.is(TypeKind::Tuple) || type.is(TypeKind::Constant)) {
    c.error(Code::Readonly, "{} cannot be changed in a kernel", type.is(TypeKind::Tuple) ? "a tuple" : type.str())
        .help("use cuda.local.array for scratch space")
        .raise();
  }
  if (!type.is(TypeKind::Array)) c.error(Code::Index, "{} cannot be indexed", type.str()).raise();
  require_writable(c, type);
  const auto [view, is_element] = select_from(c, object, index);
  is_element ? store_element(c, view.element(), view.data, view.alignment(), value) : assign_view(c, view, value);
}

}  // namespace kukri::builtins
