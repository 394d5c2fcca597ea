// The binary and unary operators.
#include "compiler/builtins/families/family.hpp"
#include "compiler/builtins/semantics/nulls.hpp"
#include "compiler/builtins/semantics/objects.hpp"
#include "compiler/builtins/semantics/operators.hpp"
#include "compiler/builtins/semantics/own_methods.hpp"
#include "compiler/values/special_methods.hpp"

namespace kukri::builtins {
namespace {

std::optional<Val> binary_as_given(Context& c, ast::BinaryOp op, const Val& left, const Val& right) {
  for (const Type side : {left.type, right.type}) {
    const auto hook = family_of(side).as_given.binary;
    if (hook == nullptr) continue;
    if (std::optional<Val> result = hook(c, op, left, right)) return result;
  }
  return std::nullopt;
}

}  // namespace

void refuse_operands(const Context& c, std::string_view symbol, Type left, Type right) {
  c.error(Code::Operands, "'{}' is not defined for {} and {}", symbol, left.str(), right.str()).raise();
}

Val binary(Context& c, ast::BinaryOp op, const Val& left, const Val& right) {
  if (may_be_null(left.type) || may_be_null(right.type))
    return propagate_nulls(c, {left, right}, [&](Context&, const Vals& a) { return binary(c, op, a[0], a[1]); });
  if (!left.type.is_number() || !right.type.is_number()) {
    if (std::optional<Val> result = objects_binary(c, op, left, right)) return std::move(*result);
    if (left.type.class_number() == 0) refuse_own_methods(c, left.type, values::left_methods(op));
    if (right.type.class_number() == 0) refuse_own_methods(c, right.type, values::right_methods(op));
  }
  if (const std::optional<Val> result = binary_as_given(c, op, left, right)) return *result;
  const Val x = operand_of(c, left);
  const Val y = operand_of(c, right);
  if (const auto hook = family_of(x.type, y.type).binary) {
    if (const std::optional<Val> result = hook(c, op, x, y))
      return is_numpys(c, x) || is_numpys(c, y) ? as_numpys(c, *result) : *result;
  }
  refuse_operands(c, symbol_of(op), left.type, right.type);
}

Val unary(Context& c, ast::UnaryOp op, const Val& operand) {
  if (op == ast::UnaryOp::Not) return bool_val(c.b.negation(truth(c, operand)));
  if (may_be_null(operand.type))
    return propagate_nulls(c, {operand}, [&](Context&, const Vals& a) { return unary(c, op, a[0]); });
  if (!operand.type.is_number()) {
    if (std::optional<Val> result = call_special(c, operand, values::unary_method(op), {})) return std::move(*result);
  }
  if (const auto hook = family_of(operand.type).as_given.unary) {
    if (const std::optional<Val> result = hook(c, op, operand)) return *result;
  }
  const Val x = operand_of(c, operand);
  if (const auto hook = family_of(x.type).unary) {
    if (const std::optional<Val> result = hook(c, op, x)) return is_numpys(c, x) ? as_numpys(c, *result) : *result;
  }
  c.error(Code::Operands, "'{}' is not defined for {}", symbol_of(op), operand.type.str()).raise();
}

}  // namespace kukri::builtins
