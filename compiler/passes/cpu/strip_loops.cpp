// The loops over a strip's threads. A guard such as `if i < n` at the kernel's start becomes a bound of the inner loop,
// which leaves LLVM a body that it can vectorise without masks.
#include <unordered_map>

#include "compiler/analysis/guards.hpp"
#include "compiler/ir/builder.hpp"
#include "compiler/ir/edit.hpp"
#include "compiler/passes/passes.hpp"
#include "runtime/cpu/strips.hpp"

namespace kukri::passes {

using namespace ir;

namespace {

constexpr int kDeepest = 16;

/// Gives the kernel ten more parameters, in place of its specials: the thread's x, y and z, the grid's extents, the
/// block's, and 1.
void take_place_as_parameters(Function& kernel) {
  ValueIds added;
  const std::size_t first = kernel.parameters().size();
  for (int i = 0; i < 10; ++i) added.push_back(Builder(kernel).parameter(BlockId{}, Repr::I32));
  for (std::size_t x = first; x < first + 3; ++x)
    kernel.thread_index.insert(kernel.thread_index.end(), {x, x + 6, x + 3});
  for (std::size_t x = first; x < first + 3; ++x)
    kernel.thread_index.insert(kernel.thread_index.end(), {x, first + 9, x + 6});
  Replacements replacements;
  for_each_instruction(kernel, [&](ValueId id, const Instruction& each) {
    if (each.op == Op::Special) replacements.add(id, added[each.axis() + (each.asks(Special::GridDim) ? 3 : 0)]);
  });
  replacements.apply_to(kernel);
}

/// Narrows one row to the threads that pass the kernel's guards, and takes those guards out of the kernel.
class RowBounds {
 public:
  /// `arguments` are the kernel's, but for the one at `along`.
  RowBounds(Function& kernel, Builder& b, const ValueIds& arguments, std::size_t along, ValueId begin, ValueId end)
      : begin(begin), end(end), kernel_(kernel), b_(b), index_(kernel.parameters()[along]) {
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      if (i != along) copies_[kernel.parameters()[i]] = arguments[i];
    }
    Replacements decided;
    for (const analysis::Guard& guard : analysis::opening_guards(kernel, FlowGraph(kernel))) {
      if (bound(this->end, Op::SMin, guard.low, guard.high, guard.is_strict ? 0 : 1) ||
          bound(this->begin, Op::SMax, guard.high, guard.low, guard.is_strict ? 1 : 0))
        decided.add(guard.condition, Builder(kernel).boolean(guard.holds));
    }
    decided.apply_to(kernel);
  }

  ValueId begin, end;

 private:
  /// If `moving` is the index plus a constant, and `still` is the same all along the row, tightens `which`.
  bool bound(ValueId& which, Op tighter, ValueId moving, ValueId still, std::int64_t beyond) {
    const std::optional<std::int64_t> offset = offset_from_index(moving);
    const std::optional<ValueId> limit = offset ? copy_of(still, 0) : std::nullopt;
    if (!limit) return false;
    const ValueId wide = b_.op(Op::SAddSat, {b_.resize(*limit, Repr::I64, true), b_.i64(beyond - *offset)});
    which = b_.op(tighter, {which, wide});
    return true;
  }

  /// The index is modest, so adding another modest number wraps in neither 32 bits nor 64.
  std::optional<std::int64_t> offset_from_index(ValueId id) const {
    if (is_index(id)) return 0;
    const Instruction& each = kernel_[id];
    if ((each.op != Op::Add && each.op != Op::Sub) || !is_index(each.operands[0])) return std::nullopt;
    const std::uint64_t step = kernel_.constant(each.operands[1]).value_or(UINT64_MAX);
    if (step > rt::kModest) return std::nullopt;
    return static_cast<std::int64_t>(each.op == Op::Add ? step : -step);
  }

  bool is_index(ValueId id) const {
    const Instruction& each = kernel_[id];
    const bool resizes = each.is(kResize) && bit_width(each.type) >= 32;
    return id == index_ || (resizes && is_index(each.operands[0]));
  }

  /// Computes the value before the loop, if it is integer arithmetic on what the row shares.
  std::optional<ValueId> copy_of(ValueId id, int depth) {
    if (const auto found = copies_.find(id); found != copies_.end()) return found->second;
    const Instruction each = kernel_[id];
    if (each.op == Op::Constant) return b_.function().add(each);
    if (!each.is(kIntegral | kComparison | kResize) || depth == kDeepest) return std::nullopt;
    ValueIds operands;
    for (const ValueId operand : each.operands) {
      const std::optional<ValueId> copy = copy_of(operand, depth + 1);
      if (!copy) return std::nullopt;
      operands.push_back(*copy);
    }
    // That it does not wrap may have followed from a guard, so the copy makes no such promise.
    return copies_[id] = b_.emit(each.op, each.type, std::move(operands));
  }

  Function& kernel_;
  Builder& b_;
  ValueId index_;
  std::unordered_map<ValueId, ValueId> copies_;
};

/// `for index in range(begin, end): body(index)`, over the modest indices among those, in 32 bits.
template <class Body>
void emit_loop(Builder& b, ValueId begin, ValueId end, Body body) {
  const auto modest = [&](ValueId value) {
    return b.resize(b.op(Op::SMax, {b.op(Op::SMin, {value, b.i64(rt::kModest)}), b.i64(0)}), Repr::I32, true);
  };
  const ValueId last = modest(end);
  emit_for(b, modest(begin), last, b.i32(1), body);
}

}  // namespace

void loop_over_strip(Program& program, int axis, const rt::Extents& block) {
  using namespace rt::cpu;
  Function& kernel = program.functions[program.entry];
  Function loops = entry_like(kernel);
  Builder b(loops);
  b.span = kernel.span;
  ValueIds arguments = loops.parameters();
  const std::size_t place = arguments.size();
  ValueIds words;
  for (int word = 0; word < kStripWords; ++word) words.push_back(b.parameter(BlockId{}, Repr::I64));
  arguments.resize(place + 3, b.special(Special::Block, 2));  // The plane; the loops fill in the other two.
  for (const StripWord extent : {kGridX, kGridY, kGridZ}) arguments.push_back(b.resize(words[extent], Repr::I32, true));
  for (const std::int64_t extent : {block[0], block[1], block[2], std::int64_t{1}}) arguments.push_back(b.i32(extent));
  take_place_as_parameters(kernel);

  const auto part = [&](int strip_axis, StripWord size, StripWord total) {
    const ValueId first =
        b.op(Op::Mul, {b.resize(b.special(Special::Block, strip_axis), Repr::I64, true), words[size]});
    return std::pair(first, b.op(Op::SMin, {b.op(Op::Add, {first, words[size]}), words[total]}));
  };
  const std::pair length = part(0, kStripLength, kRowLength);
  const auto [first_row, last_row] = part(1, kStripRows, kRows);
  emit_loop(b, first_row, last_row, [&](ValueId row) {
    arguments[place + strip_axes(axis)[1]] = row;
    const RowBounds bounds(kernel, b, arguments, place + axis, length.first, length.second);
    emit_loop(b, bounds.begin, bounds.end, [&](ValueId index) {
      arguments[place + axis] = index;
      b.emit(Op::Call, Repr::Void, arguments, static_cast<std::int64_t>(program.entry));
    });
  });
  b.end(Op::Return, {});
  simplify(kernel);
  program.entry = program.functions.size();
  program.functions.push_back(std::move(loops));
}

}  // namespace kukri::passes
