#include "compiler/passes/derivatives/tape.hpp"

namespace kukri::passes::derivatives {

using namespace ir;

Tape::Tape(StructuredBuilder& b, std::vector<Carried> carried)
    : b_(b),
      carried_(std::move(carried)),
      count_(b.variable(b.i64(0))),
      passes_(b.variable(Repr::I64, StructuredBuilder::kNeverCarried)) {
  constexpr int kLittleState = 32;
  int bytes = 0;
  for (const Carried& each : carried_) bytes += each.step ? 0 : byte_size(b.type_of(each.first));
  bits_ = bytes <= kLittleState ? 5 : 4;
  slots_ = std::int64_t{1} << bits_;
  for (const Carried& each : carried_) {
    const int size = byte_size(b.type_of(each.first));
    buffer_.push_back(b.room(slots_ * size, size));
    checkpoints_.push_back(b.room(slots_ * size, size));
  }
  positions_ = b.room(slots_ * byte_size(Repr::I64), byte_size(Repr::I64));
}

void Tape::store(const ValueIds& rooms, ValueId slot, const ValueIds& state) {
  for (std::size_t i = 0; i < state.size(); ++i) {
    const Repr type = b_.type_of(state[i]);
    b_.store(cell(rooms[i], slot, type), state[i], byte_size(type));
  }
}

ValueIds Tape::load(const ValueIds& rooms, ValueId slot) {
  ValueIds state;
  for (std::size_t i = 0; i < rooms.size(); ++i) {
    const Repr type = b_.type_of(carried_[i].first);
    state.push_back(b_.load(type, cell(rooms[i], slot, type), byte_size(type)));
  }
  return state;
}

void Tape::push(ValueId slot, ValueId pass, const ValueIds& state) {
  store(checkpoints_, slot, state);
  store({positions_}, slot, {pass});
}

void Tape::record(const ValueIds& state) {
  // It takes half of the checkpoints, not knowing how long the loop is.
  const ValueId pass = b_.read(count_);
  const ValueId is_due = b_.op(Op::Eq, {b_.op(Op::And, {pass, b_.i64(~(slots_ * (slots_ / 2 - 1)))}), b_.i64(0)});
  b_.when(is_due, [&] { push(b_.op(Op::LShr, {pass, b_.i64(bits_)}), pass, state); });
  b_.write(count_, sum(pass, b_.i64(1)));
}

void Tape::finish() { b_.write(passes_, b_.read(count_)); }

ValueIds Tape::with_counters(ValueIds state, ValueId pass) {
  for (std::size_t i = 0; i < state.size(); ++i) {
    const auto& [first, step] = carried_[i];
    if (!step) continue;
    const auto after = [&](ValueId passes) {
      const ValueId count = b_.resize(passes, b_.type_of(carried_[i].first), true);
      return b_.op(Op::Add, {carried_[i].first, b_.op(Op::Mul, {count, carried_[i].step->operands.front()})});
    };
    // Only its last sum can saturate.
    state[i] = step->op == Op::Add ? after(pass)
                                   : b_.select(b_.op(Op::Eq, {pass, b_.i64(0)}), first,
                                               b_.op(step->op, {after(sum(pass, b_.i64(-1))), step->operands.front()}));
  }
  return state;
}

/// With f free slots, and each segment to be run about t times, the best place is t / (f + t) of the way.
ValueId Tape::next_checkpoint(ValueId pass, ValueId start, ValueId top) {
  const ValueId segments = b_.op(Op::LShr, {b_.op(Op::Sub, {start, pass}), b_.i64(bits_)});
  const ValueId free = b_.op(Op::Sub, {b_.i64(slots_ - 1), top});
  const ValueId times = b_.op(Op::UDiv, {b_.op(Op::Sub, {b_.i64(66), b_.op(Op::LeadingZeros, {segments})}), b_.i64(3)});
  const ValueId share = b_.op(Op::UDiv, {b_.op(Op::Mul, {segments, times}), sum(free, times)});
  const ValueId stride = b_.select(b_.op(Op::SLe, {segments, free}), b_.i64(1), b_.op(Op::SMax, {share, b_.i64(1)}));
  return sum(pass, b_.op(Op::Shl, {stride, b_.i64(bits_)}));
}

/// Runs from the top checkpoint, which is at `from`, to `end`. The buffer is left with the segment from `start`.
void Tape::fill(ValueId from, ValueId start, ValueId end, Variable top, const Step& step) {
  std::vector<Variable> held;
  for (const ValueId each : load(checkpoints_, b_.read(top))) held.push_back(b_.variable(each));
  const auto state = [&] {
    ValueIds all;
    for (const Variable each : held) all.push_back(b_.read(each));
    return all;
  };
  const Variable segment = b_.variable(from);
  const Variable due = b_.variable(from);
  b_.loop([&] {
    const ValueId first = b_.read(segment);
    b_.leave_unless(b_.op(Op::SLe, {first, start}));
    // With no slot free, the next one is due at `start`, and is not laid.
    b_.when(b_.op(Op::And, {b_.op(Op::Eq, {first, b_.read(due)}), b_.op(Op::SLt, {first, start})}), [&] {
      const ValueId slot = sum(b_.read(top), b_.resize(b_.op(Op::Ne, {first, from}), Repr::I64, false));
      push(slot, first, state());
      b_.write(top, slot);
      b_.write(due, next_checkpoint(first, start, slot));
    });
    const ValueId count = b_.op(Op::SMin, {b_.op(Op::Sub, {end, first}), b_.i64(slots_)});
    const Variable done = b_.variable(b_.i64(0));
    b_.loop([&] {
      const ValueId slot = b_.read(done);
      b_.leave_unless(b_.op(Op::SLt, {slot, count}));
      store(buffer_, slot, state());
      const ValueIds next = step(with_counters(state(), sum(first, slot)));
      for (std::size_t i = 0; i < next.size(); ++i) b_.write(held[i], next[i]);
      b_.write(done, sum(slot, b_.i64(1)));
    });
    b_.write(segment, sum(first, b_.i64(slots_)));
  });
}

void Tape::play_back(std::vector<Carried> carried, const Step& step,
                     const std::function<void(const ValueIds&)>& reverse) {
  carried_ = std::move(carried);
  const ValueId passes = b_.read(passes_);
  const Variable left = b_.variable(passes);
  const ValueId last_segment = b_.op(Op::AShr, {sum(passes, b_.i64(-1)), b_.i64(bits_)});
  const Variable top = b_.variable(b_.op(Op::SMin, {last_segment, b_.i64(slots_ / 2 - 1)}));
  b_.loop([&] {
    const ValueId end = b_.read(left);
    b_.leave_unless(b_.op(Op::SLt, {b_.i64(0), end}));
    const ValueId start = b_.op(Op::And, {sum(end, b_.i64(-1)), b_.i64(-slots_)});
    const ValueId from = b_.load(Repr::I64, cell(positions_, b_.read(top), Repr::I64), byte_size(Repr::I64));
    fill(from, start, end, top, step);
    b_.write(top, b_.op(Op::Sub, {b_.read(top), b_.resize(b_.op(Op::Eq, {from, start}), Repr::I64, false)}));
    const Variable undone = b_.variable(b_.op(Op::Sub, {end, start}, kProvedNoWrap));
    b_.loop([&] {
      b_.leave_unless(b_.op(Op::SLt, {b_.i64(0), b_.read(undone)}));
      const ValueId slot = sum(b_.read(undone), b_.i64(-1));
      reverse(with_counters(load(buffer_, slot), sum(start, slot)));
      b_.write(undone, slot);
    });
    b_.write(left, start);
  });
}

}  // namespace kukri::passes::derivatives
