#include "compiler/builtins/semantics/nulls.hpp"

#include "compiler/builtins/semantics/null_tests.hpp"
#include "compiler/builtins/semantics/operators.hpp"

namespace kukri::builtins {

using ir::Op;
using ir::ValueId;

bool any_may_be_null(const Vals& values) { return std::ranges::any_of(values, may_be_null, &Val::type); }

ValueId is_valid(Context& c, const Val& value) {
  if (!may_be_null(value.type)) return c.b.boolean(true);
  return value.parts.empty() ? c.b.boolean(false) : value.parts.back();
}

Val value_if_valid(const Val& value) {
  return may_be_null(value.type) && !value.parts.empty() ? members_of(value).front() : value;
}

Val make_nullable(const Val& value, ValueId valid) {
  return assemble(nullable_type(value.type), {value, bool_val(valid)});
}

Val propagate_nulls(Context& c, const Vals& operands, const Emit& operation) {
  ValueId valid = c.b.boolean(true);
  Vals values;
  for (const Val& operand : operands) {
    if (operand.type == null_type()) return operand;
    valid = c.b.op(Op::And, {valid, is_valid(c, operand)});
    values.push_back(value_if_valid(operand));
  }
  // A branch, because what lies under a null may make the operation raise, or be no address.
  const auto [present, absent] = c.b.branch(valid);
  const ir::BlockId after = c.b.new_block();
  c.b.move_to(present);
  const Val value = operation(c, values);
  Val result{nullable_type(value.type), {}};
  c.b.jump(after, convert(c, value, result.type).parts);
  c.b.move_to(absent);
  c.b.jump(after, zero_of(c, result.type).parts);
  c.b.move_to(after);
  for (const Repr part : result.type.parts()) result.parts.push_back(c.b.parameter(after, part));
  return result;
}

bool propagates_nulls(std::string_view path) {
  static constexpr std::string_view kNames[] = {"abs",         "complex",     "float",       "int",
                                                "len",         "max",         "min",         "pow",
                                                "round",       "operator.eq", "operator.ne", "operator.lt",
                                                "operator.le", "operator.gt", "operator.ge", "operator.contains"};
  static constexpr std::string_view kPrefixes[] = {"math.", "cmath.",      "numpy.",      "number.",
                                                   "str.",  "datetime64.", "timedelta64."};
  return std::ranges::count(kNames, path) > 0 ||
         std::ranges::any_of(kPrefixes, [&](std::string_view prefix) { return path.starts_with(prefix); });
}

Val comparison_value(Context& c, ast::CompareOp op, const Val& left, const Val& right) {
  if (const std::optional<ValueId> test = compare_for_null(c, op, left, right)) return bool_val(*test);
  if (!any_may_be_null({left, right})) {
    if (std::optional<Val> answer = rich_comparison(c, op, left, right)) return std::move(*answer);
  }
  const auto plain = [op](Context& inner, const Vals& a) { return bool_val(compare(inner, op, a[0], a[1])); };
  const Vals operands = {left, right};
  const bool is_identity = op == ast::CompareOp::Is || op == ast::CompareOp::IsNot;
  return is_identity || !any_may_be_null(operands) ? plain(c, operands) : propagate_nulls(c, operands, plain);
}

void add_null_entries(Table& table) {
  const auto null = [](Context&, const Vals&) { return Val{null_type(), {}}; };
  table.add("numba.NA", "", "The null of row functions, as `kukri.NA`.", null);
  table.add("numpy.ma.masked", "", "The same as `kukri.NA`.", null);
}

}  // namespace kukri::builtins
