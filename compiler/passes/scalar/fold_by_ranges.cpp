#include "compiler/ir/builder.hpp"
#include "compiler/ir/edit.hpp"
#include "compiler/passes/passes.hpp"

namespace kukri::passes {

using namespace ir;
using analysis::Interval;
using analysis::Ranges;

namespace {

/// The operand that the instruction always gives.
std::optional<std::size_t> chosen_operand(Op op, const std::vector<Interval>& operands) {
  const Interval& a = operands.front();
  const Interval& b = operands.back();
  switch (op) {
    case Op::WrapIndex: return a.low >= 0 ? std::optional(0) : std::nullopt;
    case Op::Select: return a.is_single() ? std::optional(a.low != 0 ? 1 : 2) : std::nullopt;
    case Op::FloorMod:
    case Op::URem: return a.low >= 0 && a.high < b.low ? std::optional(0) : std::nullopt;
    case Op::SMin:
    case Op::SMax:
      if (a.high > b.low && b.high > a.low) return std::nullopt;
      return (a.high <= b.low) == (op == Op::SMin) ? 0 : 1;
    default: return std::nullopt;
  }
}

/// A cheaper operation that gives the same for these operands.
void weaken(Instruction& instruction, const std::vector<Interval>& operands, bool never_wraps) {
  const bool natural = std::ranges::all_of(operands, &Interval::is_natural);
  Op& op = instruction.op;
  if (natural && (op == Op::FloorDiv || op == Op::FloorMod)) op = op == Op::FloorDiv ? Op::UDiv : Op::URem;
  if (never_wraps && (op == Op::SAddSat || op == Op::UAddSat)) op = Op::Add;
  if (never_wraps && instruction.is(kPolynomial)) instruction.set_never_overflows();
}

}  // namespace

void fold_by_ranges(Function& function, const Assumptions& assumptions) {
  const Ranges ranges(function, assumptions);
  Builder b(function);
  Replacements replacements;
  for (const ValueId parameter : function.parameters()) {
    if (ranges.of(parameter).is_single())
      replacements.add(parameter,
                       b.constant(function[parameter].type, static_cast<std::uint64_t>(ranges.of(parameter).low)));
  }
  for (const BlockId block : ranges.graph().order()) {
    for (const ValueId id : function[block].body) {
      if ((!function[id].is(kComputation) && function[id].op != Op::Special) || !is_integer(function[id].type))
        continue;
      const Interval result = ranges.of(id);
      if (result.is_single())
        replacements.add(id, b.constant(function[id].type, static_cast<std::uint64_t>(result.low)));
      if (function[id].op == Op::ULt &&
          ranges.is_index_below(function[id].operands[0], function[id].operands[1], block))
        replacements.add(id, b.boolean(true));
      Instruction& instruction = function[id];
      if (instruction.op == Op::Special)
        instruction.set_bound(static_cast<std::int32_t>(result.high));  // For LLVM's sake.
      if (result.is_empty() || result.is_single() || instruction.operands.empty() || instruction.type == Repr::I1)
        continue;
      const std::vector<Interval> operands = ranges.operands_at(instruction, block);
      if (const std::optional<std::size_t> chosen = chosen_operand(instruction.op, operands)) {
        replacements.add(id, instruction.operands[*chosen]);
      } else {
        weaken(instruction, operands, ranges.never_wraps(instruction, block));
      }
    }
  }
  replacements.apply_to(function);
}

void fold_all(Function& function, const Assumptions& assumptions) {
  share_common_values(function);
  fold_by_ranges(function, assumptions);
  simplify(function);
  share_common_values(function);
}

}  // namespace kukri::passes
