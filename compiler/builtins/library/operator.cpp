// The operator module: each operator as a function.
#include "compiler/builtins/semantics/checks.hpp"
#include "compiler/builtins/semantics/nulls.hpp"
#include "compiler/builtins/semantics/numeric.hpp"
#include "compiler/builtins/semantics/objects.hpp"
#include "compiler/builtins/semantics/operators.hpp"
#include "compiler/builtins/semantics/small.hpp"

namespace kukri::builtins {
namespace {

using ast::BinaryOp;
using ast::CompareOp;
using ast::UnaryOp;

void add_binary_entries(Table& table) {
  static constexpr std::pair<std::string_view, BinaryOp> kOperators[] = {
      {"add", BinaryOp::Add},     {"sub", BinaryOp::Sub},           {"mul", BinaryOp::Mult},
      {"truediv", BinaryOp::Div}, {"floordiv", BinaryOp::FloorDiv}, {"mod", BinaryOp::Mod},
      {"pow", BinaryOp::Pow},     {"lshift", BinaryOp::LShift},     {"rshift", BinaryOp::RShift},
      {"and_", BinaryOp::BitAnd}, {"or_", BinaryOp::BitOr},         {"xor", BinaryOp::BitXor}};
  for (const auto& [name, op] : kOperators) {
    const Emit emit = [which = op](Context& c, const Vals& a) { return written_binary(c, which, a[0], a[1]); };
    table.add(fmt::format("operator.{}", name), "(a, b)", fmt::format("`a {} b`.", symbol_of(op)), emit);
    table.add(fmt::format("operator.i{}", name.substr(0, name.find('_'))), "(a, b)",
              fmt::format("What `a {}= b` gives a number.", symbol_of(op)), [emit](Context& c, const Vals& a) {
                require(!is_array_like(a[0].type) && !may_be_object(c, a[0].type),
                        "numbers; write the statement instead");
                return emit(c, a);
              });
  }
  table.add("operator.matmul", "(a, b)", "`a @ b`.",
            [](Context& c, const Vals& a) { return binary(c, BinaryOp::MatMult, a[0], a[1]); });
}

}  // namespace

void add_operator_entries(Table& table) {
  add_binary_entries(table);
  static constexpr std::pair<const char*, CompareOp> kComparisons[] = {
      {"eq", CompareOp::Eq}, {"ne", CompareOp::NotEq}, {"lt", CompareOp::Lt},  {"le", CompareOp::LtE},
      {"gt", CompareOp::Gt}, {"ge", CompareOp::GtE},   {"is_", CompareOp::Is}, {"is_not", CompareOp::IsNot}};
  for (const auto& [name, op] : kComparisons) {
    table.add(fmt::format("operator.{}", name), "(a, b)", fmt::format("`a {} b`.", symbol_of(op)),
              [which = op](Context& c, const Vals& a) { return comparison_value(c, which, a[0], a[1]); });
  }
  static constexpr std::tuple<const char*, UnaryOp, const char*> kUnary[] = {{"neg", UnaryOp::USub, "`-a`."},
                                                                             {"pos", UnaryOp::UAdd, "`+a`."},
                                                                             {"invert", UnaryOp::Invert, "`~a`."},
                                                                             {"inv", UnaryOp::Invert, "`~a`."},
                                                                             {"not_", UnaryOp::Not, "`not a`."}};
  for (const auto& [name, op, doc] : kUnary) {
    table.add(fmt::format("operator.{}", name), "(a)", doc,
              [which = op](Context& c, const Vals& a) { return unary(c, which, a[0]); });
  }
  table.add("operator.abs", "(a)", "`abs(a)`.", [](Context& c, const Vals& a) { return call_builtin(c, "abs", a); });
  table.add("operator.truth", "(a)", "`bool(a)`.", [](Context& c, const Vals& a) { return bool_val(truth(c, a[0])); });
  table.add("operator.index", "(a)", "An integer, as it is.",
            [](Context& c, const Vals& a) { return whole_operand(c, a[0]); });
  table.add("operator.contains", "(a, b)", "`b in a`.",
            [](Context& c, const Vals& a) { return bool_val(compare(c, CompareOp::In, a[1], a[0])); });
  table.add("operator.getitem", "(a, b)", "`a[b]`.", [](Context& c, const Vals& a) { return get_item(c, a[0], a[1]); });
  table.add("operator.setitem", "(a, b, c)", "`a[b] = c`.", [](Context& c, const Vals& a) {
    set_item(c, a[0], a[1], a[2]);
    return Val();
  });
}

}  // namespace kukri::builtins
