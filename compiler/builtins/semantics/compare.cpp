#include "compiler/builtins/prelude/prelude.hpp"
#include "compiler/builtins/semantics/instance_tests.hpp"
#include "compiler/builtins/semantics/int65.hpp"
#include "compiler/builtins/semantics/null_tests.hpp"
#include "compiler/builtins/semantics/nulls.hpp"
#include "compiler/builtins/semantics/operators.hpp"
#include "compiler/builtins/semantics/own_methods.hpp"
#include "compiler/builtins/semantics/strings.hpp"
#include "compiler/builtins/semantics/text.hpp"
#include "compiler/builtins/semantics/times.hpp"
#include "compiler/builtins/semantics/weak.hpp"
#include "compiler/eval/python/operators.hpp"
#include "compiler/types/merge.hpp"
#include "compiler/values/data.hpp"
#include "compiler/values/special_methods.hpp"

namespace kukri::builtins {

using ast::CompareOp;
using ir::Op;
using ir::ValueId;

namespace {

/// `op` is Eq, Lt or LtE here and in the next two.
ValueId compare_integers(Context& c, CompareOp op, const Val& x, const Val& y) {
  if (mixes_signs(x.type, y.type)) return compare_int65(c, op, x, y);
  const Scalar type = promote(x.type.scalar(), y.type.scalar());
  const Op which = op == CompareOp::Eq   ? Op::Eq
                   : op == CompareOp::Lt ? (is_signed(type) ? Op::SLt : Op::ULt)
                                         : (is_signed(type) ? Op::SLe : Op::ULe);
  return c.b.op(which, {convert_id(c, x, type), convert_id(c, y, type)});
}

std::optional<ValueId> compare_numbers(Context& c, CompareOp op, const Val& left, const Val& right) {
  const Scalar type = arithmetic_type(left.type.scalar(), right.type.scalar());
  if (is_integer(type)) return compare_integers(c, op, left, right);
  if (is_complex(type) && op != CompareOp::Eq) return std::nullopt;
  const Val x = convert(c, left, type);
  const Val y = convert(c, right, type);
  const ValueId result = c.b.op(op == CompareOp::Eq   ? Op::FEq
                                : op == CompareOp::Lt ? Op::FLt
                                                      : Op::FLe,
                                {x.id(), y.id()});
  return is_complex(type) ? c.b.op(Op::And, {result, c.b.op(Op::FEq, {x.parts[1], y.parts[1]})}) : result;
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

bool is_constant_like(Type type) { return type.is(TypeKind::Constant) || type.is(TypeKind::Choice); }

/// Whether `type`, which may be a dtype or come from `type(x)`, is what `other` names.
bool names_type(const Context& c, const values::TypeValue& type, const values::Value& other) {
  return other.dtype() ? strong(*other.dtype()) == strong(type.type)
                       : !type.from_numpy && has_class(c, type.type, other);
}

/// Each is in the table once, but a type has many names, and lists and dicts are equal if their items are.
bool are_alike(const Context& c, CompareOp op, const values::Value& x, const values::Value& y) {
  if (x.is<values::TypeValue>()) return names_type(c, *x.as<values::TypeValue>(), y);
  if (y.is<values::TypeValue>()) return names_type(c, *y.as<values::TypeValue>(), x);
  if (op != CompareOp::Eq) return false;
  if (x.is<values::List>() && y.is<values::List>()) return eval::compare(op, x, y);
  const auto* const left = x.as<values::Dict>();
  const auto* const right = y.as<values::Dict>();
  if (left == nullptr || right == nullptr || left->entries.size() != right->entries.size()) return false;
  return std::ranges::all_of(left->entries, [&](const auto& entry) {
    return eval::compare(CompareOp::In, entry.first, y) &&
           eval::compare(op, entry.second, eval::subscript(y, entry.first));
  });
}

/// `op` is Eq or Is.
ValueId same_constant(Context& c, CompareOp op, const Val& left, const Val& right) {
  ir::Builder& b = c.b;
  const auto tag = [&](const Val& value) { return value.parts.empty() ? b.i32(value.type.slot()) : value.id(); };
  const auto members = [](Type type) { return type.is(TypeKind::Choice) ? type.members() : std::vector{type}; };
  const auto has_equals = [&](Type type) {
    const values::Value& value = c.unit.constants[type];
    return value.is<values::TypeValue>() || value.is<values::List>() || value.is<values::Dict>();
  };
  ValueId same = b.op(Op::Eq, {tag(left), tag(right)});
  const std::vector<Type> lefts = members(left.type);
  const std::vector<Type> rights = members(right.type);
  if (std::ranges::none_of(lefts, has_equals) && std::ranges::none_of(rights, has_equals)) return same;
  for (const Type x : lefts) {
    for (const Type y : rights) {
      if (x == y || !are_alike(c, op, c.unit.constants[x], c.unit.constants[y])) continue;
      const ValueId is_x = b.op(Op::Eq, {tag(left), b.i32(x.slot())});
      same = b.op(Op::Or, {same, b.op(Op::And, {is_x, b.op(Op::Eq, {tag(right), b.i32(y.slot())})})});
    }
  }
  return same;
}

/// `==` or `is`, where a side may be None.
ValueId compare_optionals(Context& c, CompareOp op, const Val& left, const Val& right) {
  const auto split = [&](const Val& value) {
    return value.type.is(TypeKind::Optional) ? Case{value.id(), payload_of(value)}
                                             : Case{c.b.boolean(!value.is_none()), value};
  };
  const auto [has_x, x] = split(left);
  const auto [has_y, y] = split(right);
  if (x.is_none() || y.is_none()) return c.b.negation(c.b.op(Op::Or, {has_x, has_y}));
  return c.b.select(c.b.op(Op::And, {has_x, has_y}), compare(c, op, x, y), c.b.op(Op::Eq, {has_x, has_y}));
}

bool may_be_none(const Val& value) { return value.is_none() || value.type.is(TypeKind::Optional); }

ValueId compare_strings(Context& c, CompareOp op, const Val& left, const Val& right) {
  const Type x = fixed_width_type(c, left.type);
  const Type y = fixed_width_type(c, right.type);
  if (x.element() != y.element()) {
    c.error(Code::Operands, "{} and {} cannot be compared: one is bytes and the other is text", left.type.str(),
            right.type.str())
        .help("compare an S string with a bytes literal, such as b\"abc\", and a U string with a plain one")
        .raise();
  }
  const std::int64_t count = std::max(x.count(), y.count());
  return compare(c, op, character_codes(c, left, count), character_codes(c, right, count));
}

bool is_enum_member(const Context& c, Type type) {
  if (type.is(TypeKind::Choice)) return is_enum_member(c, type.members().front());
  return type.is(TypeKind::Enum) || (type.is(TypeKind::Constant) && c.unit.constants[type].is<values::EnumMember>());
}

/// Whether a value of this type may be a compile-time value that passes the test.
bool may_be(const Context& c, Type type, bool (*test)(const values::Value&)) {
  if (type.is(TypeKind::Constant)) return test(c.unit.constants[type]);
  return type.is(TypeKind::Choice) &&
         std::ranges::any_of(type.members(), [&](Type member) { return test(c.unit.constants[member]); });
}

bool is_object(const values::Value& value) { return value.is<values::Namespace>(); }

/// Such as a member of a StrEnum.
bool acts_as_value(const values::Value& value) {
  return value.is<values::EnumMember>() && value.as<values::EnumMember>()->owner.base == EnumBase::Mixed;
}

Val acting_value(Context& c, const Val& operand) {
  if (!may_be(c, operand.type, acts_as_value)) return operand;
  return for_each_choice(c, operand, [&](const Val& each) {
    const values::Value known = c.unit.constants[each.type];
    return acts_as_value(known) ? lift(c, known.as<values::EnumMember>()->value) : each;
  });
}

/// An instance, or any other object of the host's, says itself what it equals. `op` is Eq or NotEq.
std::optional<ValueId> compare_objects(Context& c, CompareOp op, const Val& left, const Val& right) {
  const auto is_known = [](const Val& side) { return is_constant_like(side.type) || side.is_none(); };
  if (!is_known(left) || !is_known(right)) return std::nullopt;
  if (!may_be(c, left.type, is_object) && !may_be(c, right.type, is_object)) return std::nullopt;
  const auto with_each_right = [&](const Val& x) {
    return for_each_choice(c, right, [&](const Val& y) {
      const values::Value answer =
          eval::compare_values(op, require_constant(c, x, "this"), require_constant(c, y, "this"));
      if (!answer.is<bool>())
        c.error(Code::Operands, "this comparison gives {}, not a bool", answer.describe()).raise();
      return bool_val(c.b.boolean(*answer.as<bool>()));
    });
  };
  return for_each_choice(c, left, with_each_right).id();
}

ValueId identical(Context& c, const Val& left, const Val& right) {
  if (may_be_none(left) || may_be_none(right)) return compare_optionals(c, CompareOp::Is, left, right);
  if (any_may_be_null({left, right})) {
    const ValueId has_left = is_valid(c, left);
    const ValueId has_right = is_valid(c, right);
    const ValueId alike = c.b.op(Op::Eq, {has_left, has_right});
    if (left.type == null_type() || right.type == null_type()) return alike;
    return c.b.select(c.b.op(Op::And, {has_left, has_right}), identical(c, value_if_valid(left), value_if_valid(right)),
                      alike);
  }
  if (is_constant_like(left.type) && is_constant_like(right.type)) return same_constant(c, CompareOp::Is, left, right);
  if (mixes_signs(left.type, right.type) && strong(left.type) == strong(right.type))
    return compare_int65(c, CompareOp::Eq, left, right);
  if (left.type != right.type) {
    // A variable that may hold several arrays has a type that suits them all.
    const bool are_arrays = left.type.is(TypeKind::Array) && right.type.is(TypeKind::Array);
    const std::optional<Type> both = are_arrays ? merge(left.type, right.type) : std::nullopt;
    return both ? identical(c, convert(c, left, *both), convert(c, right, *both)) : c.b.boolean(false);
  }
  ValueId same = c.b.boolean(true);
  for (std::size_t i = 0; i < left.parts.size(); ++i) {
    same = c.b.op(Op::And,
                  {same, c.b.op(is_float(left.type.parts()[i]) ? Op::FEq : Op::Eq, {left.parts[i], right.parts[i]})});
  }
  return same;
}

ValueId contains(Context& c, const Val& container, const Val& item) {
  refuse_own_methods(c, container.type, {"__contains__"});
  refuse_own_methods(c, item.type, values::comparing_methods(CompareOp::Eq));
  if (is_text(container.type) || (is_text(item.type) && is_string(c, container.type)))
    return call_on_text(c, "contains", {container, item}).id();
  if (container.type.is(TypeKind::Array)) return call_prelude(c, "containers.array_contains", {container, item}).id();
  if (container.type.is(Form::Range) && item.type.is_integer())
    return call_prelude(c, "containers.range_contains", {container, item}).id();
  if (container.type.is(TypeKind::Constant)) {
    const values::Value& known = c.unit.constants[container.type];
    if ((known.is<values::Dict>() || known.is<values::List>()) && !lower(c, item))
      return contains(c, lift(c, values::make<values::Tuple>(eval::items_of(known))), item);
    if (known.is<values::String>() || known.is<values::Dict>() || known.is<values::List>()) {
      return c.b.boolean(eval::compare(CompareOp::In, require_constant(c, item, "what is looked for"), known));
    }
  }
  if (!container.type.is(TypeKind::Tuple)) refuse_operands(c, "in", item.type, container.type);
  ValueId found = c.b.boolean(false);
  for (const Val& member : members_of(container))
    found = c.b.op(Op::Or, {found, compare(c, CompareOp::Eq, item, member)});
  return found;
}

bool is_number_and_string(const Context& c, Type x, Type y) { return x.is_number() && is_string(c, y); }

std::optional<ValueId> ordered(Context& c, CompareOp op, const Val& left, const Val& right) {
  if (op == CompareOp::Eq && (may_be_none(left) || may_be_none(right))) return compare_optionals(c, op, left, right);
  if (op == CompareOp::Eq && is_constant_like(left.type) && is_constant_like(right.type))
    return same_constant(c, op, left, right);
  const Val x = operand_of(c, left);
  const Val y = operand_of(c, right);
  if (x.type.is_number() && y.type.is_number()) {
    const Vals numbers = settle_weak(c, {x, y});
    return compare_numbers(c, op, numbers[0], numbers[1]);
  }
  if (x.type.is(TypeKind::Tuple) && y.type.is(TypeKind::Tuple))
    return compare_tuples(c, op, members_of(x), members_of(y));
  if (x.type.is_time() || y.type.is_time()) return compare_times(c, op, x, y);
  if (op == CompareOp::Eq && (is_number_and_string(c, x.type, y.type) || is_number_and_string(c, y.type, x.type)))
    return c.b.boolean(false);
  if (is_text(x.type) || is_text(y.type))
    return call_on_text(c, op == CompareOp::Eq ? "equal" : op == CompareOp::Lt ? "less" : "at_most", {x, y}).id();
  if (is_string(c, x.type) && is_string(c, y.type)) return compare_strings(c, op, x, y);
  if (op == CompareOp::Eq && is_enum_member(c, left.type) && is_enum_member(c, right.type))
    return identical(c, left, right);
  if (x.type.is(TypeKind::Enum) || y.type.is(TypeKind::Enum)) {
    c.error(Code::Operands, "{} and {} cannot be compared: a member of an Enum is not a number", left.type.str(),
            right.type.str())
        .help("compare its .value, or derive the class from IntEnum")
        .raise();
  }
  return std::nullopt;
}

}  // namespace

ValueId compare(Context& c, CompareOp op, const Val& left, const Val& right) {
  if (const std::optional<ValueId> test = compare_for_null(c, op, left, right)) return *test;
  if (op != CompareOp::Is && op != CompareOp::IsNot && any_may_be_null({left, right}))
    return truth(c, comparison_value(c, op, left, right));
  if (op < CompareOp::Is && (!left.type.is_number() || !right.type.is_number())) {
    for (const Type side : {left.type, right.type}) refuse_own_methods(c, side, values::comparing_methods(op));
    if (may_be(c, left.type, acts_as_value) || may_be(c, right.type, acts_as_value))
      return compare(c, op, acting_value(c, left), acting_value(c, right));
    const bool is_equality = op == CompareOp::Eq || op == CompareOp::NotEq;
    if (const std::optional<ValueId> answer = is_equality ? compare_objects(c, op, left, right) : std::nullopt)
      return *answer;
  }
  std::optional<ValueId> result;
  switch (op) {
    case CompareOp::Is:
    case CompareOp::IsNot: result = identical(c, left, right); break;
    case CompareOp::In:
    case CompareOp::NotIn: result = contains(c, right, left); break;
    case CompareOp::NotEq: result = ordered(c, CompareOp::Eq, left, right); break;
    case CompareOp::Gt: result = ordered(c, CompareOp::Lt, right, left); break;
    case CompareOp::GtE: result = ordered(c, CompareOp::LtE, right, left); break;
    default: result = ordered(c, op, left, right);
  }
  if (!result) refuse_operands(c, symbol_of(op), left.type, right.type);
  return op == CompareOp::NotEq || op == CompareOp::IsNot || op == CompareOp::NotIn ? c.b.negation(*result) : *result;
}

}  // namespace kukri::builtins
