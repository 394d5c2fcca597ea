// Comparisons, `is` and `in`.
#include "compiler/builtins/families/family.hpp"
#include "compiler/builtins/semantics/null_tests.hpp"
#include "compiler/builtins/semantics/nulls.hpp"
#include "compiler/builtins/semantics/objects.hpp"
#include "compiler/builtins/semantics/operators.hpp"
#include "compiler/builtins/semantics/own_methods.hpp"
#include "compiler/builtins/semantics/small.hpp"
#include "compiler/builtins/semantics/tiles.hpp"
#include "compiler/values/special_methods.hpp"

namespace kukri::builtins {

using ast::CompareOp;
using ir::Op;
using ir::ValueId;

namespace {

/// `==` or `is`, where a side may be None.
ValueId compare_optionals(Context& c, CompareOp op, const Val& left, const Val& right) {
  const auto split = [&](const Val& value) {
    return value.type.is(TypeKind::Optional) ? Case{value.id(), payload_of(value)}
                                             : Case{c.b.boolean(!value.is_none()), value};
  };
  const auto [has_x, x] = split(left);
  const auto [has_y, y] = split(right);
  if (x.is_none() || y.is_none()) return c.b.negation(c.b.op(Op::Or, {has_x, has_y}));
  const ValueId has_both = c.b.op(Op::And, {has_x, has_y});
  const auto test = [&] { return compare(c, op, x, y); };
  const bool may_run_code = may_be_object(c, x.type) || may_be_object(c, y.type);
  return c.b.select(has_both, may_run_code ? if_present(c, has_both, test) : test(), c.b.op(Op::Eq, {has_x, has_y}));
}

bool may_be_none(const Val& value) { return value.is_none() || value.type.is(TypeKind::Optional); }

ValueId identical_nullables(Context& c, const Val& left, const Val& right) {
  const ValueId has_left = is_valid(c, left);
  const ValueId has_right = is_valid(c, right);
  const ValueId alike = c.b.op(Op::Eq, {has_left, has_right});
  if (left.type == null_type() || right.type == null_type()) return alike;
  const ValueId has_both = c.b.op(Op::And, {has_left, has_right});
  return c.b.select(has_both, identical(c, value_if_valid(left), value_if_valid(right)), alike);
}

std::optional<ValueId> contains(Context& c, const Val& container, const Val& item) {
  if (const std::optional<Val> answer = call_special(c, container, "__contains__", {item})) return truth(c, *answer);
  refuse_own_methods(c, container.type, {"__contains__"});
  if (!container.type.is(TypeKind::Tuple) || item.type.class_number() == 0)
    refuse_own_methods(c, item.type, values::comparing_methods(CompareOp::Eq));
  const Val items = is_small(container.type) ? operand_of(c, container) : container;
  const auto hook = family_of(items.type).contains;
  return hook != nullptr ? hook(c, items, item) : std::nullopt;
}

std::optional<ValueId> compare_as_given(Context& c, CompareOp op, const Val& left, const Val& right) {
  for (const Type side : {left.type, right.type}) {
    const auto hook = family_of(side).as_given.compare;
    if (hook == nullptr) continue;
    if (const std::optional<ValueId> result = hook(c, op, left, right)) return result;
  }
  return std::nullopt;
}

/// `op` is Eq, Lt or LtE.
std::optional<ValueId> ordered(Context& c, CompareOp op, const Val& left, const Val& right) {
  if (op == CompareOp::Eq && (may_be_none(left) || may_be_none(right))) return compare_optionals(c, op, left, right);
  const Val x = operand_of(c, left);
  const Val y = operand_of(c, right);
  const Family& family = family_of(x.type, y.type);
  const std::optional<ValueId> result = family.compare != nullptr ? family.compare(c, op, x, y) : std::nullopt;
  if (!result && family.refuse_comparison != nullptr) family.refuse_comparison(c, left.type, right.type);
  return result;
}

}  // namespace

ValueId identical(Context& c, const Val& left, const Val& right) {
  if (may_be_none(left) || may_be_none(right)) return compare_optionals(c, CompareOp::Is, left, right);
  if (any_may_be_null({left, right})) return identical_nullables(c, left, right);
  if (const std::optional<ValueId> result = objects_identical(c, left, right)) return *result;
  if (const auto hook = family_of(left.type).identical) {
    if (const std::optional<ValueId> result = hook(c, left, right)) return *result;
  }
  if (left.type != right.type) return c.b.boolean(false);
  ValueId same = c.b.boolean(true);
  for (std::size_t i = 0; i < left.parts.size(); ++i) {
    const Op equal = is_float(left.type.parts()[i]) ? Op::FEq : Op::Eq;
    same = c.b.op(Op::And, {same, c.b.op(equal, {left.parts[i], right.parts[i]})});
  }
  return same;
}

std::optional<Val> rich_comparison(Context& c, CompareOp op, const Val& left, const Val& right) {
  if (op >= CompareOp::Is || (left.type.is_number() && right.type.is_number())) return std::nullopt;
  if (is_tile(left.type) || is_tile(right.type))
    return as_numpy_would(c, {left, right}, [op](Context& inner, const Vals& a) {
      return compare_arrays(inner, op, a[0], a[1]).value();
    });
  const std::optional<Val> answer = objects_compare(c, op, left, right);
  return answer ? answer : compare_arrays(c, op, left, right);
}

ValueId compare(Context& c, CompareOp op, const Val& left, const Val& right) {
  if (const std::optional<ValueId> test = compare_for_null(c, op, left, right)) return *test;
  const bool is_identity = op == CompareOp::Is || op == CompareOp::IsNot;
  const bool is_membership = op == CompareOp::In || op == CompareOp::NotIn;
  if (!is_identity && any_may_be_null({left, right})) return truth(c, comparison_value(c, op, left, right));
  if (!is_identity && !is_membership) {
    if (!left.type.is_number() || !right.type.is_number()) {
      if (const std::optional<Val> answer = rich_comparison(c, op, left, right)) return truth(c, *answer);
      for (const Type side : {left.type, right.type}) {
        if (!may_be_object(c, side)) refuse_own_methods(c, side, values::comparing_methods(op));
      }
    }
    if (const std::optional<ValueId> answer = compare_as_given(c, op, left, right)) return *answer;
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
  if (!result) refuse_operands(c, is_membership ? "in" : symbol_of(op), left.type, right.type);
  return op == CompareOp::NotEq || op == CompareOp::IsNot || op == CompareOp::NotIn ? c.b.negation(*result) : *result;
}

}  // namespace kukri::builtins
