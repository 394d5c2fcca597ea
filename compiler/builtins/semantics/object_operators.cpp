// Operators and builtins that an operand's class defines.
#include <algorithm>

#include "compiler/builtins/semantics/objects.hpp"
#include "compiler/builtins/semantics/operators.hpp"
#include "compiler/builtins/semantics/small.hpp"
#include "compiler/values/special_methods.hpp"

namespace kukri::builtins {
namespace {

using ast::CompareOp;
using Operation = std::function<Val(const Val&, const Val&)>;

bool is_several(const Context& c, Type type) {
  return (type.is(Form::Union) || type.is(TypeKind::Choice)) && may_be_object(c, type);
}

/// The operation again, once each operand has one class. Absent if they have already.
std::optional<Val> on_each_pair(Context& c, const Val& left, const Val& right, const Operation& again) {
  if (left.type.is(TypeKind::Optional) || right.type.is(TypeKind::Optional)) {
    const Val present = operand_of(c, left);
    return again(present, operand_of(c, right));
  }
  if (is_several(c, left.type)) return c.split(left, [&](const Val& each) { return again(each, right); });
  if (is_several(c, right.type)) return c.split(right, [&](const Val& each) { return again(left, each); });
  return std::nullopt;
}

/// Asks the operands in Python's order, until one answers.
class Negotiation {
 public:
  explicit Negotiation(Context& c) : c_(c) {}

  std::optional<Val> ask(const Val& self, const std::string& method, const Val& other) {
    std::optional<Val> answer = call_special(c_, self, method, {other});
    if (!answer && method == "__ne__") {
      answer = ask(self, "__eq__", other);
      return answer ? std::optional(bool_val(c_.b.negation(truth(c_, *answer)))) : std::nullopt;
    }
    was_refused = was_refused || answer;
    return answer && is_not_implemented(c_, *answer) ? std::nullopt : answer;
  }

  bool was_refused = false;

 private:
  Context& c_;
};

bool is_subclass(const UserClass* derived, const UserClass* base) {
  return derived != nullptr && base != nullptr && derived != base && derived->find(base->info().number);
}

/// Whether one named tuple's class derives from that of a tuple which has no members of its own.
bool derives_from_tuple(const Context& c, Type derived, Type base) {
  const UserClass* const owner = class_of(c, derived);
  if (owner == nullptr || base.class_number() != 0) return false;
  const auto is_base = [&](const auto& each) { return each->name == base.name() && derived.labels() == base.labels(); };
  return base.name().empty() || std::ranges::any_of(std::span(owner->lineage).subspan(1), is_base);
}

bool overrides(const UserClass& derived, const UserClass& base, Name method) {
  const std::optional<Member> own = find_member(derived, method);
  const std::optional<Member> inherited = find_member(base, method);
  return own && (!inherited || own->holder->number != inherited->holder->number);
}

CompareOp mirrored(CompareOp op) {
  switch (op) {
    case CompareOp::Lt: return CompareOp::Gt;
    case CompareOp::LtE: return CompareOp::GtE;
    case CompareOp::Gt: return CompareOp::Lt;
    case CompareOp::GtE: return CompareOp::LtE;
    default: return op;
  }
}

bool holds_class(Type type, std::int64_t number) {
  return (type.is(Form::Instance) && type.class_number() == number) ||
         std::ranges::any_of(type.members(), [&](Type member) { return holds_class(member, number); });
}

}  // namespace

std::optional<Val> objects_binary(Context& c, ast::BinaryOp op, const Val& left, const Val& right) {
  // NumPy's operators come before any of the right operand's.
  if ((!may_be_object(c, left.type) && !may_be_object(c, right.type)) || is_array_like(left.type)) return std::nullopt;
  if (auto result = on_each_pair(c, left, right, [&](const Val& x, const Val& y) { return binary(c, op, x, y); }))
    return result;
  const UserClass* const first = class_of(c, left.type);
  const UserClass* const second = class_of(c, right.type);
  const std::string reflected = values::right_methods(op).front();
  const bool right_goes_first = is_subclass(second, first) && overrides(*second, *first, Name(reflected));
  Negotiation operands(c);
  std::optional<Val> result = right_goes_first ? operands.ask(right, reflected, left) : std::nullopt;
  if (!result) result = operands.ask(left, values::left_methods(op).front(), right);
  if (!result && !right_goes_first && first != second) result = operands.ask(right, reflected, left);
  if (!result && operands.was_refused) refuse_operands(c, symbol_of(op), left.type, right.type);
  return result;
}

std::optional<Val> objects_compare(Context& c, CompareOp op, const Val& left, const Val& right) {
  if ((!may_be_object(c, left.type) && !may_be_object(c, right.type)) || is_array_like(left.type)) return std::nullopt;
  const auto may_be_none = [](const Val& side) { return side.is_none() || side.type.is(TypeKind::Optional); };
  const auto is_known = [](const Val& side) {
    return side.type.is(TypeKind::Constant) || side.type.is(TypeKind::Choice);
  };
  // The host says what its own objects equal.
  if (is_equality(op) && (may_be_none(left) || may_be_none(right) || (is_known(left) && is_known(right))))
    return std::nullopt;
  const auto again = [&](const Val& x, const Val& y) { return bool_val(compare(c, op, x, y)); };
  if (auto result = on_each_pair(c, left, right, again)) return result;
  const std::string reflected = values::comparing_method(mirrored(op));
  const bool are_tuples = left.type.is(TypeKind::Tuple) && right.type.is(TypeKind::Tuple);
  const bool right_goes_first = is_subclass(class_of(c, right.type), class_of(c, left.type)) ||
                                (are_tuples && derives_from_tuple(c, right.type, left.type));
  Negotiation operands(c);
  if (are_tuples) {
    // What a class does not have, `tuple` does, so only one side is asked.
    const std::optional<Val> answer = right_goes_first ? call_special(c, right, reflected, {left})
                                                       : call_special(c, left, values::comparing_method(op), {right});
    if (answer && is_not_implemented(c, *answer)) refuse_operands(c, symbol_of(op), left.type, right.type);
    return answer;
  }
  std::optional<Val> result = right_goes_first ? operands.ask(right, reflected, left) : std::nullopt;
  if (!result) result = operands.ask(left, values::comparing_method(op), right);
  if (!result && !right_goes_first) result = operands.ask(right, reflected, left);
  if (result) return result;
  if (!is_equality(op) || is_array_like(right.type)) refuse_operands(c, symbol_of(op), left.type, right.type);
  const ir::ValueId same = identical(c, left, right);
  return bool_val(op == CompareOp::Eq ? same : c.b.negation(same));
}

std::optional<ir::ValueId> objects_identical(Context& c, const Val& left, const Val& right) {
  const auto is_copied = [](Type type) {
    return type.is(Form::Instance) || type.is(Form::Small) || type.is(Form::Partial);
  };
  const auto again = [&](const Val& x, const Val& y) { return bool_val(identical(c, x, y)); };
  if (left.type.is(Form::Union)) return c.split(left, [&](const Val& each) { return again(each, right); }).id();
  if (right.type.is(Form::Union)) return c.split(right, [&](const Val& each) { return again(left, each); }).id();
  if (!is_copied(left.type) && !is_copied(right.type)) return std::nullopt;
  if (const std::optional<Val> result = on_each_pair(c, left, right, again)) return result->id();
  const UserClass* const owner = class_of(c, left.type);
  const auto may_be_argument = [&](Type each) { return holds_class(each, owner->info().number); };
  const bool may_be_same = is_copied(left.type) && is_copied(right.type)
                               ? left.type.form() == right.type.form() && owner == class_of(c, right.type)
                               : owner != nullptr && owner == class_of(c, right.type) &&
                                     std::ranges::any_of(c.unit.arguments, may_be_argument);
  if (!may_be_same) return c.b.boolean(false);
  c.error(Code::Shared, "a kernel copies {}, so it cannot tell whether two are one object", left.type.str())
      .help("compare what they hold; a dataclass's '==' does")
      .raise();
}

std::optional<Val> call_builtin_method(Context& c, std::string_view path, const Vals& arguments) {
  static constexpr std::pair<std::string_view, std::string_view> kMethods[] = {
      {"abs", "__abs__"},        {"len", "__len__"},          {"int", "__int__"},
      {"int", "__index__"},      {"float", "__float__"},      {"complex", "__complex__"},
      {"round", "__round__"},    {"divmod", "__divmod__"},    {"math.floor", "__floor__"},
      {"math.ceil", "__ceil__"}, {"math.trunc", "__trunc__"}, {"operator.index", "__index__"}};
  if (arguments.empty() || !may_be_object(c, arguments.front().type)) return std::nullopt;
  for (const auto& [builtin, method] : kMethods) {
    if (builtin != path) continue;
    if (auto result = call_special(c, arguments.front(), method, {arguments.begin() + 1, arguments.end()}))
      return result;
  }
  return std::nullopt;
}

}  // namespace kukri::builtins
