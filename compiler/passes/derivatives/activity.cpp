// A float's bits count as varying too, so that a derivative which would be lost in them is refused.
#include "compiler/passes/derivatives/activity.hpp"

#include <ranges>

namespace kukri::passes::derivatives {

using namespace ir;

bool passes_on(const Program& program, const Instruction& each, std::size_t operand) {
  switch (each.op) {
    case Op::Floor:
    case Op::Ceil:
    case Op::FTrunc:
    case Op::RoundEven:
    case Op::FloatToSigned:
    case Op::FloatToUnsigned: return false;
    case Op::CopySign: return operand == 0;
    case Op::Select: return operand > 0;
    case Op::Wait:
    case Op::Store:
    case Op::Atomic: return operand == 1;
    case Op::Rule: return each.rule() != 0 && operand < each.count();
    case Op::Library: {
      const std::string& name = program.strings[each.text()];
      return !is_integer(each.type) || name.find("_as_") != std::string::npos || name.ends_with("hiint") ||
             name.ends_with("loint");
    }
    default: return each.type != Repr::I1 && each.type != Repr::Ptr && each.op != Op::Load;
  }
}

Activity::Activity(const Primal& primal, const Memory& memory, const ValueIds& inputs, std::size_t results)
    : primal_(primal), memory_(memory), varies_(primal.function.values.size()), active_(varies_) {
  for (const ValueId id : inputs) varies_[index_of(id)] = true;
  for (bool has_grown = true; std::exchange(has_grown, false);) {
    for (const ValueId id : primal.values()) {
      if (!varies(id) && comes_to_vary(id)) varies_[index_of(id)] = has_grown = true;
    }
  }
  ValueIds pending;
  for (const ValueId id : primal.values()) {
    const Instruction& each = primal[id];
    if (each.op == Op::Return)
      std::ranges::copy(each.operands | std::views::take(results), std::back_inserter(pending));
    if (each.op == Op::Load || memory.role_of(id) != Role::Output || !varies(each.operands[1])) continue;
    if (!is_float(primal[each.operands[1]].type)) continue;
    pending.push_back(each.operands[1]);
  }
  while (!pending.empty()) {
    const ValueId id = pending.back();
    pending.pop_back();
    if (!varies(id) || is_active(id)) continue;
    active_[index_of(id)] = true;
    std::ranges::copy(causes_of(id), std::back_inserter(pending));
  }
  for (const ValueId id : primal.values()) {
    if (is_active(id)) require_rule(id);
  }
  // Bits come last, since a shuffle or a local array is the better thing to name.
  for (const ValueId id : primal.values()) {
    const Instruction& each = primal[id];
    if (is_active(id) && is_integer(each.type)) {
      refusal(each.span, "a derivative cannot pass through a float's bits")
          .help("give this a rule with custom_vjp, or cut it off with stop_gradient()")
          .raise();
    }
    if (each.op != Op::Load && memory.role_of(id) == Role::Output) active_[index_of(id)] = is_active(each.operands[1]);
  }
}

bool Activity::holds_change(ValueId address) const {
  return std::ranges::any_of(memory_.regions_of(address), [this](std::size_t number) {
    const Region& region = memory_.regions()[number];
    return region.role() == Role::Input ||
           std::ranges::any_of(region.writes, [this](ValueId id) { return varies(id); });
  });
}

ValueIds Activity::causes_of(ValueId id) const {
  ValueIds causes;
  const ValueIds& sources = primal_.sources(id);
  for (std::size_t i = 0; i < sources.size(); ++i) {
    if (passes_on(primal_.program, primal_[id], i)) causes.push_back(sources[i]);
  }
  return causes;
}

bool Activity::comes_to_vary(ValueId id) const {
  const Instruction& each = primal_[id];
  const auto is_changed = [this](ValueId operand) { return holds_change(operand); };
  if (each.op == Op::Load)
    return (is_float(each.type) || memory_.role_of(id) != Role::Input) && is_changed(each.operands[0]);
  if (each.op == Op::Result && !is_float(each.type)) {
    const Instruction& call = primal_[each.operands[0]];
    if (call.op == Op::Call && primal_.program.functions[call.callee()].is_builtin) return false;
  }
  const ValueIds causes = causes_of(id);
  const bool reads = each.op == Op::Call || each.op == Op::Rule || each.op == Op::Copy || each.is(kOpaque | kAtomic);
  return std::ranges::any_of(causes, [this](ValueId cause) { return varies(cause); }) ||
         (reads && std::ranges::any_of(each.is(kAtomic) ? each.operands : causes, is_changed));
}

void Activity::require_rule(ValueId id) const {
  const Instruction& each = primal_[id];
  const auto refuse = [&](std::string_view what, std::string_view way_out) {
    refusal(each.span, "a derivative cannot pass through {}", what).help("{}", way_out).raise();
  };
  constexpr std::string_view kWaysOut = "give it a rule with custom_vjp, or cut it off with stop_gradient()";
  if (const std::optional<Span>& effect = memory_.reach_of(id).effect; effect && each.op == Op::Rule) {
    refusal(each.span, "the functions of a rule cannot write outside themselves, or wait for other threads")
        .note(*effect, "this does")
        .help("do that before the call, and pass it what comes of that")
        .raise();
  }
  if (memory_.is_spoiled(id)) memory_.refuse_spoiled(id);
  if (each.op == Op::Wait) refuse("a shuffle", "use warp.sum() or warp.broadcast()");
  if (each.op == Op::Assembly) refuse("inline PTX", kWaysOut);
  if (each.op == Op::Load && memory_.role_of(id) != Role::Input) refuse("linked code", kWaysOut);
  if (each.op == Op::Library && is_float(each.type)) refuse(primal_.program.strings[each.text()] + "()", kWaysOut);
  if (each.op == Op::Call && primal_.program.functions[each.callee()].is_builtin)
    refuse("this collective", "use sum, cumsum, min, max or broadcast, or cut it off with stop_gradient()");
  if (each.op == Op::Call) refuse("a recursion", "make it a loop, or give it a rule with custom_vjp");
  if (each.op != Op::Rule) return;
  if (const std::exception_ptr& error = primal_.program.derivation.rules[each.rule() - 1].error)
    std::rethrow_exception(error);
  if (std::ranges::any_of(each.operands, [this](ValueId operand) { return holds_change(operand); }))
    refuse("an array in memory that is given to a rule", "pass its numbers, or np.array(row) for a small array");
}

}  // namespace kukri::passes::derivatives
