#include "compiler/builtins/semantics/derivatives.hpp"

#include <algorithm>

#include "compiler/builtins/prelude/prelude.hpp"

namespace kukri::builtins {
namespace {

std::optional<values::Value> own_rule(std::string_view name) { return prelude_member("derivatives", name); }

}  // namespace

bool holds_floats(Type type) {
  return std::ranges::any_of(type.parts(), [](Repr part) { return is_float(part); });
}

Val with_rule(Context& c, const Val& rule, const Vals& arguments, Val result, bool joins_threads) {
  if (!holds_floats(result.type)) return result;
  ir::ValueIds operands;
  std::ptrdiff_t number = 0;
  if (!rule.is_none()) {
    const Val given = tuple_of(arguments);
    const std::vector<Type> types = {rule.type, result.type, result.type, given.type};
    std::vector<AskedRule>& asked = c.unit.asked_rules;
    number = std::ranges::find(asked, types, &AskedRule::parameters) - asked.begin() + 1;
    if (number > std::ssize(asked)) asked.push_back({types, c.b.span, joins_threads});
    operands = given.parts;
  }
  const auto count = static_cast<std::int32_t>(operands.size());
  operands.insert(operands.end(), result.parts.begin(), result.parts.end());
  const ir::ValueId made = c.b.emit(ir::Op::Rule, Repr::Void, operands, number, count);
  for (std::int64_t i = 0; i < std::ssize(result.parts); ++i) {
    const Repr type = c.b.type_of(result.parts[i]);
    if (is_float(type)) result.parts[i] = c.b.emit(ir::Op::Result, type, {made}, i);
  }
  result.home.reset();
  return result;
}

Val with_own_rule(Context& c, std::string_view name, const Vals& arguments, Val result) {
  const std::optional<values::Value> rule = c.unit.differentiates ? own_rule(name) : std::nullopt;
  if (!rule) return result;
  return with_rule(c, lift(c, *rule), arguments, std::move(result),
                   name.starts_with("block_") || name.starts_with("warp_"));
}

Val with_library_rule(Context& c, std::string_view name, const Vals& arguments, Val result) {
  if (!c.unit.differentiates) return result;
  // Every rounding, width and speed of a function has one rule, unless it has its own.
  if (name.size() > 3 && name.substr(name.size() - 3, 2) == "_r") name.remove_suffix(3);
  if (!own_rule(name) && name.starts_with("fast_")) name.remove_prefix(std::string_view("fast_").size());
  if (!own_rule(name) && name.ends_with('f')) name.remove_suffix(1);
  return with_own_rule(c, name, arguments, std::move(result));
}

}  // namespace kukri::builtins
