// Tuples and named tuples.
#include <algorithm>
#include <utility>

#include "compiler/builtins/families/family.hpp"
#include "compiler/builtins/semantics/int65.hpp"
#include "compiler/builtins/semantics/operators.hpp"
#include "compiler/builtins/semantics/own_methods.hpp"
#include "compiler/builtins/semantics/weak.hpp"
#include "compiler/eval/python/operators.hpp"
#include "compiler/source/limits.hpp"
#include "compiler/types/merge.hpp"
#include "compiler/values/data.hpp"
#include "runtime/support/text.hpp"

namespace kukri::builtins {

using ast::BinaryOp;
using ast::CompareOp;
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
  if (std::ranges::count(values, values.front()) == std::ssize(values)) return values.front();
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

Val tuple_attribute(Context& c, const Val& tuple, Name name) {
  const std::vector<std::string>& labels = tuple.type.labels();
  const auto found = std::ranges::find(labels, name.str());
  if (found != labels.end()) return member_of(tuple, found - labels.begin());
  if (!labels.empty() && name == "_replace") return bound_method(c, "tuple._replace", tuple);
  if (name == "index" || name == "count") return bound_method(c, "tuple." + name.str(), tuple);
  if (!labels.empty() && name == "_fields") {
    Vals names;
    for (const std::string& label : labels) names.push_back(lift(c, values::make<values::String>(label)));
    return tuple_of(names);
  }
  if (!labels.empty() && name == "__class__") return call_builtin(c, "type", {tuple});
  refuse_attribute(c, tuple.type, name, labels);
}

void refuse_to_set_field(Context& c, const Val& tuple, Name name, const Val&) {
  refuse_to_set_attribute(c, tuple, name, fmt::format("make a changed copy with ._replace({}=...)", name.str()));
}

Val tuple_item(Context& c, const Val& tuple, const Val& subscript) {
  refuse_own_methods(c, tuple.type, {"__getitem__"});
  const Val index = operand_of(c, subscript);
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

void refuse_change(Context& c, const Val&, const Val&, const Val&) { refuse_to_set_item(c, "a tuple"); }

std::optional<Val> tuple_operation(Context& c, BinaryOp op, const Val& left, const Val& right) {
  Vals members = members_of(left);
  Vals added;
  std::int64_t times = 1;
  if (op == BinaryOp::Add && right.type.is(TypeKind::Tuple)) {
    added = members_of(right);
  } else if (op == BinaryOp::Mult && right.type.is_integer()) {
    added = std::exchange(members, {});
    times =
        std::min<std::int64_t>(require_constant_integer(c, right, "the number of repeats"), limits::kTupleMembers + 1);
  } else {
    return std::nullopt;
  }
  if (std::ssize(members) + times * std::ssize(added) > limits::kTupleMembers) {
    c.error(Code::Limit, "this tuple is past the limit of {} members", limits::kTupleMembers).raise();
  }
  for (; times > 0; --times) members.insert(members.end(), added.begin(), added.end());
  return tuple_of(members);
}

std::optional<Val> tuple_binary(Context& c, BinaryOp op, const Val& left, const Val& right) {
  if (left.type.is(TypeKind::Tuple)) return tuple_operation(c, op, left, right);
  if (op == BinaryOp::Mult) return tuple_operation(c, op, right, left);
  return std::nullopt;
}

/// Ordering a None raises, so a member that does not decide its tuple's order is marked as having a value.
Val excused(Context& c, const Val& member, ValueId is_unused) {
  if (member.type.is(TypeKind::Optional)) {
    return assemble(member.type,
                    {bool_val(c.b.op(Op::Or, {member.id(), is_unused})), excused(c, payload_of(member), is_unused)});
  }
  if (!member.type.is(TypeKind::Tuple)) return member;
  Vals members = members_of(member);
  for (Val& each : members) each = excused(c, each, is_unused);
  return assemble(member.type, members);
}

ValueId compare_tuples(Context& c, CompareOp op, const Vals& x, const Vals& y) {
  ir::Builder& b = c.b;
  if (op == CompareOp::Eq && x.size() != y.size()) return b.boolean(false);
  ValueId tied = b.boolean(true);
  ValueId before = b.boolean(false);
  for (std::size_t i = 0; i < std::min(x.size(), y.size()); ++i) {
    const ValueId equal = compare(c, CompareOp::Eq, x[i], y[i]);
    if (op != CompareOp::Eq) {
      const ValueId decides = b.op(Op::And, {tied, b.negation(equal)});
      const ValueId is_unused = b.negation(decides);
      const Val left = excused(c, x[i], is_unused);
      before = b.select(decides, compare(c, op, left, excused(c, y[i], is_unused)), before);
    }
    tied = b.op(Op::And, {tied, equal});
  }
  if (op == CompareOp::Eq) return tied;
  return b.select(tied, b.boolean(op == CompareOp::Lt ? x.size() < y.size() : x.size() <= y.size()), before);
}

std::optional<ValueId> compare_with_tuple(Context& c, CompareOp op, const Val& left, const Val& right) {
  if (left.type.kind() != right.type.kind()) return std::nullopt;
  return compare_tuples(c, op, members_of(left), members_of(right));
}

std::optional<ValueId> tuple_contains(Context& c, const Val& tuple, const Val& item) {
  ValueId found = c.b.boolean(false);
  for (const Val& member : members_of(tuple)) found = c.b.op(Op::Or, {found, compare(c, CompareOp::Eq, item, member)});
  return found;
}

ValueId tuple_truth(Context& c, const Val& tuple) { return c.b.boolean(!tuple.type.members().empty()); }

ValueId tuple_length(Context& c, const Val& tuple) { return c.b.i64(std::ssize(tuple.type.members())); }

Val tuple_item_at(Context& c, const Val& tuple, ValueId position) {
  const std::optional<std::int64_t> known = c.b.known(position);
  return known ? member_of(tuple, *known) : tuple_member_at(c, tuple, position);
}

/// Tuples of numbers stay apart, so that an integer is never taken for a float.
bool merges_in_tuple(Type type) {
  return type.is(Form::Instance) || type.is(Form::Partial) || type.is(Form::Union) || type.is(Form::Small) ||
         (type.is(TypeKind::Tuple) && type.class_number() != 0) ||
         (type.is(TypeKind::Array) && !type.extents().empty());
}

/// A loop over objects is unrolled even if they merge, since each then keeps its own class and its own fields' types.
bool has_unlike_members(Type tuple) {
  const std::optional<Type> common = common_member_type(tuple);
  return !common ||
         (merges_in_tuple(*common) && std::ranges::count(tuple.members(), *common) < std::ssize(tuple.members()));
}

std::optional<Type> merged(const std::vector<Type>& types) {
  std::optional<Type> all = types.front();
  for (const Type each : types) all = all ? merge(*all, each) : std::nullopt;
  return all;
}

/// Fills the alternatives that each member is not from a member that is, so that choosing among them costs nothing.
void fill_unused_alternatives(const ir::Builder& b, Vals& unions) {
  std::vector<Vals> members;
  for (const Val& each : unions) members.push_back(members_of(each));
  for (std::size_t donor = 0; donor < unions.size(); ++donor) {
    const std::optional<std::int64_t> tag = b.known(unions[donor].id());
    for (std::size_t i = 0; tag && i < unions.size(); ++i) {
      if (b.known(unions[i].id()).value_or(*tag) != *tag) members[i][*tag + 1] = members[donor][*tag + 1];
    }
  }
  for (std::size_t i = 0; i < unions.size(); ++i) unions[i] = assemble(unions[i].type, members[i]);
}

/// For tuples of tuples, which may differ in the functions that they hold.
std::optional<Type> common_by_position(const std::vector<Type>& tuples) {
  const Type first = tuples.front();
  std::vector<std::vector<Type>> columns(first.members().size());
  for (const Type tuple : tuples) {
    const bool is_alike = tuple.is(TypeKind::Tuple) == first.is(TypeKind::Tuple) &&
                          tuple.is(Form::Declared) == first.is(Form::Declared) && tuple.name() == first.name() &&
                          tuple.labels() == first.labels() && tuple.own_methods() == first.own_methods() &&
                          tuple.members().size() == columns.size();
    if (!is_alike) return std::nullopt;
    for (std::size_t i = 0; i < columns.size(); ++i) columns[i].push_back(tuple.members()[i]);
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
  if (std::ranges::any_of(members, merges_in_tuple)) return merged(members);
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
  Vals members = members_of(tuple);
  for (Val& member : members) member = convert(c, member, *type);
  if (type->is(Form::Union)) fill_unused_alternatives(c.b, members);
  for (const Val& member : members) {
    for (std::size_t i = 0; i < columns.size(); ++i) columns[i].push_back(member.parts[i]);
  }
  Val chosen{*type, {}};
  for (const ir::ValueIds& column : columns) chosen.parts.push_back(choose(c, column, position));
  return chosen;
}

constinit const Family kTupleFamily = {
    .get_attribute = tuple_attribute,
    .set_attribute = refuse_to_set_field,
    .get_item = tuple_item,
    .set_item = refuse_change,
    .binary = tuple_binary,
    .compare = compare_with_tuple,
    .contains = tuple_contains,
    .truth = tuple_truth,
    .length = tuple_length,
    .item_at = tuple_item_at,
    .known_items = members_of,
    .needs_unrolling = has_unlike_members,
};

}  // namespace kukri::builtins
