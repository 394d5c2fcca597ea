#include "compiler/passes/derivatives/slopes.hpp"

#include "runtime/support/fail.hpp"

namespace kukri::passes::derivatives {

using namespace ir;

ValueId Slopes::either(ValueId a, ValueId b) {
  if (a == b || b_.known_truth(a) == true) return a;
  return b_.known_truth(b) == true ? b : b_.op(Op::Or, {a, b});
}

ValueId Slopes::sign_of(ValueId value) { return b_.op(Op::CopySign, {b_.real(b_.type_of(value), 1), value}); }

Change Slopes::sum(Change a, Change b) {
  if (is_none(a) || is_none(b)) return is_none(a) ? b : a;
  return {b_.op(Op::FAdd, {a.amount, b.amount}), either(a.exists, b.exists)};
}

Change Slopes::only_if(ValueId condition, Change change) {
  if (is_none(change)) return change;
  return {b_.select(condition, change.amount, b_.real(b_.type_of(change.amount), 0)),
          b_.op(Op::And, {condition, change.exists})};
}

Change Slopes::add_product(Change total, Change change, ValueId factor) {
  if (is_none(change)) return total;
  ValueId amount{};
  if (is_none(total)) {
    amount = b_.op(Op::FMul, {change.amount, factor});
  } else if (fuses_ && byte_size(b_.type_of(factor)) >= 4) {
    amount = b_.op(Op::Fma, {change.amount, factor, total.amount});
  } else {
    amount = b_.op(Op::FAdd, {total.amount, b_.op(Op::FMul, {change.amount, factor})});
  }
  return {b_.select(change.exists, amount, total.amount), either(total.exists, change.exists)};
}

Change Slopes::add_term(Change total, const Instruction& each, ValueId result, std::size_t operand, Change change) {
  if (is_none(change)) return total;
  const ValueIds& x = each.operands;
  const Repr type = b_.type_of(total.amount);
  const auto negated = [&] { return Change{b_.op(Op::FNeg, {change.amount}), change.exists}; };
  const auto over = [&](ValueId divisor) {
    const ValueId quotient = b_.op(Op::FDiv, {change.amount, divisor}, each.imm);
    return Change{b_.select(change.exists, quotient, b_.real(type, 0)), change.exists};
  };
  switch (each.op) {
    case Op::FAdd: return sum(total, change);
    case Op::FSub: return sum(total, operand == 0 ? change : negated());
    case Op::FNeg: return sum(total, negated());
    case Op::FMul: return add_product(total, change, x[1 - operand]);
    case Op::Fma: return operand == 2 ? sum(total, change) : add_product(total, change, x[1 - operand]);
    case Op::FDiv:
      return operand == 0 ? sum(total, over(x[1])) : add_product(total, over(x[1]), b_.op(Op::FNeg, {result}));
    case Op::Sqrt: return sum(total, over(b_.op(Op::FAdd, {result, result})));
    case Op::FAbs: return add_product(total, only_if(b_.op(Op::FNe, {x[0], b_.real(type, 0)}), change), sign_of(x[0]));
    case Op::CopySign: return add_product(total, change, b_.op(Op::FMul, {sign_of(x[0]), sign_of(x[1])}));
    case Op::FloatCast: return sum(total, {b_.emit(Op::FloatCast, type, {change.amount}), change.exists});
    case Op::Select: return sum(total, only_if(operand == 1 ? x[0] : b_.negation(x[0]), change));
    case Op::FMin:
    case Op::FMax:
    case Op::FMinimum:
    case Op::FMaximum: return sum(total, only_if(b_.op(operand == 0 ? Op::FEq : Op::FNe, {result, x[0]}), change));
    default: fail(ErrorKind::Internal, "internal error: {} has no slope", info_of(each.op).name);
  }
}

std::map<std::size_t, ValueId> Slopes::pull_back(const Program& program, const Instruction& rule, ValueId made,
                                                 const ValueIds& adjoints) {
  ValueIds arguments = adjoints;
  // The values are the rule's own results, so that a second derivative follows it too.
  for (std::size_t i = 0; i < adjoints.size(); ++i) {
    const ValueId value = rule.operands[rule.count() + i];
    const Repr type = b_.type_of(value);
    arguments.push_back(is_float(type) ? b_.emit(Op::Result, type, {made}, static_cast<std::int64_t>(i)) : value);
  }
  arguments.insert(arguments.end(), rule.operands.begin(),
                   rule.operands.begin() + static_cast<std::ptrdiff_t>(rule.count()));
  const auto callee = static_cast<std::int64_t>(program.derivation.rules[rule.rule() - 1].function);
  const ValueId call = b_.emit(Op::Call, Repr::Void, arguments, callee);
  std::map<std::size_t, ValueId> results;
  for (std::size_t i = 0; i < rule.count(); ++i) {
    const Repr type = b_.type_of(rule.operands[i]);
    if (is_float(type)) results.emplace(i, b_.emit(Op::Result, type, {call}, std::ssize(results)));
  }
  return results;
}

}  // namespace kukri::passes::derivatives
