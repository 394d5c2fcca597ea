// Every 64-bit value gets a 32-bit twin that holds its low half. Where the whole value fits that half, the twin does
// the work and the value is its extension. What nothing needs is dropped afterwards.
#include <bit>
#include <utility>

#include "compiler/ir/builder.hpp"
#include "compiler/ir/edit.hpp"
#include "compiler/passes/passes.hpp"

namespace kukri::passes {

using namespace ir;
using analysis::Interval;
using analysis::Ranges;

namespace {

bool is_short(const Interval& interval) { return interval.fits(Repr::I32); }

class Narrower {
 public:
  Narrower(Function& function, const Assumptions& assumptions)
      : original_(function),
        ranges_(original_, assumptions),
        short_step_(assumptions.short_step),
        function_(function),
        b_(function),
        twins_(function.values.size()) {}

  void run() {
    for (const BlockId id : ranges_.graph().order()) {
      b_.move_to(id);
      function_[id].body.clear();
      for (std::size_t i = 0; i < original_[id].parameters.size(); ++i) narrow_parameter(id, i);
      for (const ValueId value : original_[id].body) {
        b_.span = original_[value].span;
        narrow_instruction(value, id);
      }
    }
    replacements_.apply_to(function_);
  }

 private:
  bool is_wide(ValueId value) const { return original_[value].type == Repr::I64; }
  bool is_narrowed(ValueId parameter) const { return is_wide(parameter) && is_short(ranges_.of(parameter)); }

  ValueId low(ValueId value) {
    if (!is_wide(value)) return value;
    return original_[value].is(kLiteral) ? b_.i32(original_[value].bits()) : twins_[index_of(value)];
  }

  ValueId widened(ValueId twin) { return b_.resize(twin, Repr::I64, true); }

  void stand_in(ValueId value, ValueId twin) {
    twins_[index_of(value)] = twin;
    replacements_.add(value, is_wide(value) ? widened(twin) : twin);
  }

  void narrow_parameter(BlockId block, std::size_t position) {
    const ValueId parameter = original_[block].parameters[position];
    if (!is_wide(parameter)) return;
    if (block == BlockId{} || !is_narrowed(parameter)) {
      twins_[index_of(parameter)] = b_.resize(parameter, Repr::I32, true);
      return;
    }
    const ValueId twin = function_.add({.op = Op::Parameter, .type = Repr::I32, .span = original_[parameter].span});
    function_[block].parameters[position] = twin;
    stand_in(parameter, twin);
  }

  ValueId wrap_index(const Instruction& wrap) {
    const ValueId index = low(wrap.operands[0]);
    return b_.op(Op::Add, {index, b_.select(b_.op(Op::SLt, {index, b_.i32(0)}), low(wrap.operands[1]), b_.i32(0))},
                 kProvedNoWrap);
  }

  /// Multiplies a value below 2^31 by the reciprocal. Left to LLVM, a small value's division would be narrowed to
  /// 16 bits, which a GPU does more slowly than 32.
  ValueId divide_by_constant(Op op, ValueId value, std::uint64_t divisor) {
    const int shift = 31 + static_cast<int>(std::bit_width(divisor));
    const ValueId reciprocal = b_.constant(Repr::I64, (std::uint64_t{1} << shift) / divisor + 1);
    const ValueId product = b_.op(Op::Mul, {b_.resize(value, Repr::I64, false), reciprocal});
    const ValueId quotient = b_.resize(b_.op(Op::LShr, {product, b_.i64(shift)}), Repr::I32, false);
    if (op == Op::UDiv) return quotient;
    return b_.op(Op::Sub, {value, b_.op(Op::Mul, {quotient, b_.constant(Repr::I32, divisor)}, kProvedNoWrap)},
                 kProvedNoWrap);
  }

  /// An instruction's whole result, from 32-bit operands, if that can be had.
  std::optional<ValueId> in_32_bits(ValueId id, BlockId block) {
    const Instruction& instruction = original_[id];
    const Op op = instruction.op;
    const std::vector<Interval> operands = ranges_.operands_at(instruction, block);
    if (!instruction.is(kComputation) || !is_wide(instruction.operands.back()) ||
        (is_wide(id) && !is_short(ranges_.of(id))))
      return std::nullopt;
    const bool all_short = std::ranges::all_of(operands, is_short);
    const auto twin = [&](Op as, std::int64_t overflow) {
      ValueIds lows;
      for (const ValueId operand : instruction.operands) lows.push_back(low(operand));
      return b_.emit(as, is_wide(id) ? Repr::I32 : instruction.type, std::move(lows), overflow);
    };
    switch (op) {
      case Op::Add:
      case Op::Sub:
      case Op::Mul: return twin(op, all_short ? kProvedNoWrap : 0);
      case Op::And:
      case Op::Or:
      case Op::Xor:
      case Op::Select: return twin(op, 0);
      case Op::Truncate: return b_.resize(low(instruction.operands.front()), instruction.type, true);
      case Op::UDiv:
      case Op::URem: {
        if (!is_short(operands[0]) || !operands[0].is_natural()) return std::nullopt;
        // Every divisor from 2^31 up gives the same.
        const ValueId divisor = instruction.operands[1];
        const std::uint64_t known = original_.constant(divisor).value_or(1);
        if (!std::has_single_bit(known) && known > 0 && known < INT32_MAX)
          return divide_by_constant(op, low(instruction.operands[0]), known);
        const bool as_it_is = is_short(operands[1]) && operands[1].is_natural();
        return b_.op(
            op, {low(instruction.operands[0]),
                 as_it_is ? low(divisor) : b_.resize(b_.op(Op::UMin, {divisor, b_.i64(1LL << 31)}), Repr::I32, false)});
      }
      case Op::Shl:
      case Op::AShr:
      case Op::LShr:
        return all_short && (op != Op::LShr || operands[0].is_natural()) ? std::optional(twin(op, 0)) : std::nullopt;
      case Op::WrapIndex: return all_short ? std::optional(wrap_index(instruction)) : std::nullopt;
      case Op::UnsignedToFloat:
        return all_short && operands[0].is_natural() ? std::optional(twin(op, 0)) : std::nullopt;
      default: break;
    }
    const bool keeps_meaning = instruction.is(kDivision | kExtreme | kComparison) || op == Op::SignedToFloat;
    return all_short && keeps_meaning ? std::optional(twin(op, 0)) : std::nullopt;
  }

  bool addresses_short_array(const Instruction& offset) const {
    const ValueId base = original_.base_of(offset.operands.front());
    return offset.bytes() >= short_step_ || original_[base].op == Op::Local || original_[base].op == Op::Global;
  }

  /// An index that is in its array's bounds is short, and so is each term that the checker has built it from.
  ValueId short_index(ValueId index) {
    const Instruction& term = original_[index];
    if (is_short(ranges_.of(index))) return low(index);
    if (term.op == Op::WrapIndex) return wrap_index(term);
    if ((term.op != Op::Add && term.op != Op::Mul) || !term.is_index_arithmetic()) return low(index);
    const ValueId left = short_index(term.operands[0]);
    return b_.op(term.op, {left, short_index(term.operands[1])}, kProvedNoWrap);
  }

  void narrow_instruction(ValueId id, BlockId block) {
    if (const std::optional<ValueId> twin = in_32_bits(id, block)) return stand_in(id, *twin);
    const Instruction& instruction = original_[id];
    if (instruction.op == Op::Offset && addresses_short_array(instruction)) {
      const ValueId index = widened(short_index(instruction.operands[1]));
      function_[id].operands[1] = index;
    }
    for (std::size_t i = 0; instruction.op == Op::Jump && i < instruction.operands.size(); ++i) {
      if (!is_narrowed(original_[original_[block].targets.front()].parameters[i])) continue;
      const ValueId argument = low(instruction.operands[i]);
      function_[id].operands[i] = argument;
    }
    function_[block].body.push_back(id);
    if (!is_wide(id)) return;
    const bool extends = instruction.op == Op::SignExtend || instruction.op == Op::ZeroExtend;
    twins_[index_of(id)] =
        b_.resize(extends ? instruction.operands.front() : id, Repr::I32, instruction.op == Op::SignExtend);
  }

  const Function original_;
  const Ranges ranges_;
  std::int64_t short_step_;
  Function& function_;
  Builder b_;
  ValueIds twins_;
  Replacements replacements_;
};

}  // namespace

void narrow_integers(Function& function, const Assumptions& assumptions) { Narrower(function, assumptions).run(); }

}  // namespace kukri::passes
