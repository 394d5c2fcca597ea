// `container[index]`, read and written.
#include "compiler/builtins/semantics/array.hpp"
#include "compiler/builtins/semantics/int65.hpp"
#include "compiler/builtins/semantics/iteration.hpp"
#include "compiler/builtins/semantics/nulls.hpp"
#include "compiler/builtins/semantics/operators.hpp"
#include "compiler/builtins/semantics/own_methods.hpp"
#include "compiler/builtins/semantics/records.hpp"
#include "compiler/builtins/semantics/strings.hpp"
#include "compiler/builtins/semantics/text.hpp"
#include "compiler/builtins/semantics/weak.hpp"
#include "compiler/eval/python/operators.hpp"
#include "compiler/source/limits.hpp"
#include "compiler/values/data.hpp"
#include "runtime/support/text.hpp"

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
  values::Values positions;
  for (values::Int i = 0; i < std::ssize(members); ++i) positions.emplace_back(i);
  Vals part;
  for (const values::Value& position : eval::items_of(
           eval::subscript(values::make<values::Tuple>(positions), require_constant(c, slice, "a tuple's slice")))) {
    part.push_back(members[eval::require_int64(position)]);
  }
  return tuple_of(part);
}

Val member_of(const Val& tuple, std::size_t position) {
  const std::vector<Type>& members = tuple.type.members();
  auto first = tuple.parts.begin();
  for (const Type earlier : std::span(members).first(position)) first += std::ssize(earlier.parts());
  return {members[position], {first, first + std::ssize(members[position].parts())}};
}

Val tuple_item(Context& c, const Val& tuple, const Val& index) {
  ir::Builder& b = c.b;
  const std::vector<Type>& members = tuple.type.members();
  if (index.type.is(Form::Slice)) return slice_tuple(c, members_of(tuple), index);
  if (!index.type.is_integer() && !index.type.is(Scalar::Bool))
    c.error(Code::Index, "a tuple cannot be indexed with {}", index.type.str()).raise();
  const ValueId given = clamped_to_int64(c, index);
  const ValueId count = b.i64(std::ssize(members));
  const ValueId position = is_signed(index.type.scalar()) ? b.op(Op::WrapIndex, {given, count}) : given;
  if (const std::optional<std::int64_t> known = b.known(position); known || members.empty()) {
    if (known && *known >= 0 && *known < std::ssize(members)) return member_of(tuple, *known);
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

Val string_item(Context& c, const Val& string, const Val& index) {
  if (!index.type.is_integer()) c.error(Code::Index, "a string cannot be indexed with {}", index.type.str()).raise();
  const ValueId given = clamped_to_int64(c, index);
  const ValueId length = string_length(c, string);
  const ValueId position = is_signed(index.type.scalar()) ? c.b.op(Op::WrapIndex, {given, length}) : given;
  c.raise_if(c.b.op(Op::ULe, {length, position}), "IndexError",
             fmt::format("string index {} is out of range", rt::kFailureValueMark), {given});
  return character_at(c, string, position);
}

/// A global dict's value for a key that is known only at run time.
Val dict_item(Context& c, const values::Dict& dict, const Val& key) {
  if (dict.entries.size() > limits::kTupleMembers)
    c.error(Code::Limit, "this dict is past the limit of {} entries", limits::kTupleMembers)
        .help("use a NumPy array")
        .raise();
  std::vector<Case> cases;
  for (const auto& entry : dict.entries)
    cases.push_back({compare(c, ast::CompareOp::Eq, key, lift(c, entry.first)), lift(c, entry.second)});
  return look_up(c, cases, "KeyError", "the dict has no such key");
}

std::optional<Val> constant_item(Context& c, const values::Value& container, const Val& index) {
  const bool fixed = lower(c, index).has_value();
  if (container.is<values::List>() && !fixed)
    return tuple_item(c, lift(c, values::make<values::Tuple>(eval::items_of(container))), operand_of(c, index));
  if (container.is<values::Dict>() && !fixed) return dict_item(c, *container.as<values::Dict>(), index);
  if (!container.is<values::Dict>() && !container.is<values::List>() && !container.is<values::TypeValue>() &&
      !container.is<values::EnumClass>())
    return std::nullopt;
  if (container.is<values::Dict>()) refuse_own_methods(c, index.type, {"__eq__"});
  return lift(c, eval::subscript(container, require_constant(c, index, "this key")), c.b.span.text());
}

Val row_item(Context& c, const Val& row, const Val& index) {
  const values::Value key = require_constant(c, index, "a column's name");
  if (!key.is<values::String>())
    c.error(Code::Index, "a row is indexed with a column's name, not with {}", index.type.str()).raise();
  return get_column(c, row, key.as<values::String>()->text);
}

[[noreturn]] void refuse_subscript(const Context& c, Type type) {
  Diagnostic diagnostic = c.error(Code::Index, "{} cannot be indexed", type.str());
  if (type.is_number()) diagnostic.help("it is one number; if it came from an array, that has one index too many");
  if (type.is(TypeKind::Vector)) diagnostic.help("its lanes are .x, .y, .z and .w");
  diagnostic.raise();
}

/// For tuples of tuples, which may differ in the functions that they hold.
std::optional<Type> common_by_position(const std::vector<Type>& rows) {
  const Type first = rows.front();
  std::vector<std::vector<Type>> columns(first.members().size());
  for (const Type row : rows) {
    const bool is_alike = row.is(TypeKind::Tuple) == first.is(TypeKind::Tuple) &&
                          row.is(Form::Declared) == first.is(Form::Declared) && row.name() == first.name() &&
                          row.labels() == first.labels() && row.own_methods() == first.own_methods() &&
                          row.members().size() == columns.size();
    if (!is_alike) return std::nullopt;
    for (std::size_t i = 0; i < columns.size(); ++i) columns[i].push_back(row.members()[i]);
  }
  std::vector<Type> members;
  for (std::vector<Type>& column : columns) {
    const std::optional<Type> member = common_member_type(Type::tuple(std::move(column)));
    if (!member) return std::nullopt;
    members.push_back(*member);
  }
  return first.with_members(std::move(members));
}

}  // namespace

std::optional<Type> common_member_type(Type tuple) {
  const std::vector<Type>& members = tuple.members();
  if (members.empty()) return std::nullopt;
  if (std::ranges::count(members, members.front()) == std::ssize(members)) return members.front();
  const auto differs_in_weakness_alone = [&](Type member) { return strong(member) == strong(members.front()); };
  if (std::ranges::all_of(members, differs_in_weakness_alone))
    return std::ranges::any_of(members, &Type::is_int65) ? Type::int65() : strong(members.front());
  if (members.front().is(TypeKind::Tuple) || members.front().is(Form::Declared)) return common_by_position(members);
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
  if (is_row(container.type)) return row_item(c, container, index);
  if (may_be_null(container.type) || may_be_null(index.type))
    return propagate_nulls(c, {container, index}, [&](Context&, const Vals& a) { return get_item(c, a[0], a[1]); });
  if (index.type.is(Form::Slice) && any_may_be_null(members_of(index))) {
    return propagate_nulls(c, members_of(index), [&](Context&, const Vals& bounds) {
      return get_item(c, container, composite_of(Form::Slice, bounds));
    });
  }
  const Val object = operand_of(c, container);
  const Type type = object.type;
  if (type.is(TypeKind::Tuple)) refuse_own_methods(c, type, {"__getitem__"});
  if (is_text(type)) return text_item(c, object, index);
  if (const Field* const field = indexed_field(c, type, index)) return get_field(c, object, *field);
  if (type.is(TypeKind::Array)) {
    const auto [view, is_element] = select_from(c, object, index);
    return is_element ? view.load(c, view.data) : view.val();
  }
  if (type.is(TypeKind::Tuple)) return tuple_item(c, object, operand_of(c, index));
  if (type.is(TypeKind::Pointer))
    return load_element(c, type.element(), pointee(c, object, operand_of(c, index)), type.element().alignment());
  if (type.is(Form::Flat)) {
    const auto [array, position] = flat_index(c, object, index);
    return get_item(c, array, position);
  }
  if (is_string(c, type)) return string_item(c, object, operand_of(c, index));
  if (type.is(TypeKind::Constant)) {
    if (const std::optional<Val> item = constant_item(c, values::Value(c.unit.constants[type]), index)) return *item;
  }
  refuse_subscript(c, type);
}

void set_item(Context& c, const Val& container, const Val& index, const Val& value) {
  const Val object = operand_of(c, container);
  const Type type = object.type;
  if (const Field* const field = indexed_field(c, type, index)) return set_field(c, object, *field, value);
  if (type.is(TypeKind::Pointer))
    return store_element(c, type.element(), pointee(c, object, operand_of(c, index)), type.element().alignment(),
                         value);
  if (type.is(Form::Flat)) {
    const auto [array, position] = flat_index(c, object, index);
    return set_item(c, array, position, value);
  }
  if (type.is(TypeKind::Tuple) || type.is(TypeKind::Constant) || is_string(c, type)) {
    c.error(Code::Readonly, "{} cannot be changed in a kernel",
            type.is(TypeKind::Tuple) ? "a tuple"
            : is_string(c, type)     ? "a string"
                                     : type.str())
        .help("{}", is_string(c, type) ? "assign a whole string, or view its array as uint8 or uint32"
                                       : "use cuda.local.array for scratch space")
        .raise();
  }
  if (!type.is(TypeKind::Array)) refuse_subscript(c, type);
  require_writable(c, type);
  const auto [view, is_element] = select_from(c, object, index);
  const bool has_axes = value.type.is(TypeKind::Array) || value.type.is(TypeKind::Tuple);
  is_element && !has_axes ? store_element(c, view.element(), view.data, view.alignment(), value)
                          : assign_view(c, view, value);
}

}  // namespace kukri::builtins
