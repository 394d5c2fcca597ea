#include <cmath>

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

/// The integer that a float64 has been made from, if it is from `least` to 2^51.
std::optional<ValueId> whole_source(Builder& b, const Ranges& ranges, ValueId real, BlockId block, int least) {
  constexpr std::int64_t kMost = std::int64_t{1} << 51;
  const Instruction& each = b.function()[real];
  if (each.op == Op::Constant) {
    const double number = float_value(each.bits(), Repr::F64);
    const bool suits = number >= least && number <= kMost && number == std::floor(number);
    return suits ? std::optional(b.i64(static_cast<std::int64_t>(number))) : std::nullopt;
  }
  if (each.op != Op::SignedToFloat && each.op != Op::UnsignedToFloat) return std::nullopt;
  const Interval range = ranges.operands_at(each, block).front();
  const bool suits = b.type_of(each.operands.front()) != Repr::I1 && range.low >= least && range.high <= kMost;
  return suits ? std::optional(each.operands.front()) : std::nullopt;
}

struct WholeDivision {
  ValueId id, dividend, divisor;
  BlockId block;
};

/// `int(a / b)` is `a // b` for such numbers, since the quotient is too far from the next integer to round up to it.
std::optional<WholeDivision> as_whole_division(Builder& b, const Ranges& ranges, ValueId id, BlockId block) {
  const Function& function = b.function();
  if (function[id].op != Op::FloatToSigned || function[id].type != Repr::I64) return std::nullopt;
  ValueId real = function[id].operands.front();
  if (function[real].op == Op::Floor || function[real].op == Op::FTrunc) real = function[real].operands.front();
  const Instruction quotient = function[real];
  if (quotient.op != Op::FDiv || quotient.type != Repr::F64 || quotient.is_approximate()) return std::nullopt;
  const std::optional<ValueId> dividend = whole_source(b, ranges, quotient.operands[0], block, 0);
  const std::optional<ValueId> divisor = whole_source(b, ranges, quotient.operands[1], block, 1);
  return dividend && divisor ? std::optional(WholeDivision{id, *dividend, *divisor, block}) : std::nullopt;
}

void divide_as_integers(Builder& b, const WholeDivision& division) {
  Function& function = b.function();
  const ValueIds& body = function[division.block].body;
  ValueIds operands;
  insert_at(b, division.block, std::ranges::find(body, division.id) - body.begin(), [&] {
    for (const ValueId each : {division.dividend, division.divisor})
      operands.push_back(b.resize(each, Repr::I64, true));
  });
  function[division.id].op = Op::UDiv;
  function[division.id].operands = std::move(operands);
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
  std::vector<WholeDivision> divisions;
  for (const BlockId block : ranges.graph().order()) {
    for (const ValueId id : function[block].body) {
      if (const std::optional<WholeDivision> division = as_whole_division(b, ranges, id, block))
        divisions.push_back(*division);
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
  for (const WholeDivision& division : divisions) divide_as_integers(b, division);
  replacements.apply_to(function);
}

void fold_all(Function& function, const Assumptions& assumptions) {
  share_common_values(function);
  fold_by_ranges(function, assumptions);
  simplify(function);
  share_common_values(function);
}

}  // namespace kukri::passes
