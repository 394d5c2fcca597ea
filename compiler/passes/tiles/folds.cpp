#include "compiler/passes/tiles/folds.hpp"

namespace kukri::passes::tiles {

using namespace ir;

namespace {

ValueId from_lane_across(Builder& b, ValueId value, int lane_bit) {
  const Repr type = b.type_of(value);
  const Repr bits = !is_float(type)        ? type
                    : byte_size(type) == 2 ? Repr::I16
                    : byte_size(type) == 4 ? Repr::I32
                                           : Repr::I64;
  const Repr word = byte_size(type) == 8 ? Repr::I64 : Repr::I32;
  const ValueId sent = b.resize(bits == type ? value : b.emit(Op::Bitcast, bits, {value}), word, false);
  const ValueId got = b.resize(
      b.emit(Op::Wait, word, {b.i32(-1), sent, b.i32(1 << lane_bit)}, static_cast<int>(Wait::ShuffleXor)), bits, false);
  return bits == type ? got : b.emit(Op::Bitcast, type, {got});
}

bool is_among_warps(const Layout& layout, int bit) { return position_of(layout.threads, bit) >= kLaneBits; }

/// Gives each warp the elements of those that differ from it in these bits.
Held gathered(Team& team, const Held& tile, const Bits& bits) {
  Layout layout = tile.layout;
  for (const int bit : bits) {
    layout.threads[position_of(layout.threads, bit)] = -1;
    layout.registers.push_back(bit);
  }
  return team.convert(tile, layout);
}

/// The elements in which a bit is clear, and those in which it is set, in one layout that lacks it. If they may be
/// swapped, a lane's own come first.
std::pair<Held, Held> halves(Team& team, Held tile, int bit, bool may_swap) {
  if (is_among_warps(tile.layout, bit)) tile = gathered(team, tile, {bit});
  const int lane = position_of(tile.layout.threads, bit);
  if (lane < 0) {
    tile = tile.in(tile.layout.trailing({bit}));
    tile.layout.registers.pop_back();
    const auto middle = tile.items.begin() + tile.layout.count();
    return {{tile.layout, {tile.items.begin(), middle}}, {tile.layout, {middle, tile.items.end()}}};
  }
  tile.layout.threads[lane] = -1;
  Held other = tile;
  for (std::size_t i = 0; i < tile.items.size(); ++i) {
    const ValueId own = tile.items[i];
    const ValueId theirs = other.items[i] = from_lane_across(team.b, own, lane);
    if (may_swap) continue;
    tile.items[i] = team.b.select(team.thread_bit(lane), theirs, own);
    other.items[i] = team.b.select(team.thread_bit(lane), own, theirs);
  }
  return {tile, other};
}

Held paired(Held first, const Held& second, const Combine& combine) {
  std::ranges::transform(first.items, second.items, first.items.begin(), combine);
  return first;
}

}  // namespace

Held reduce(Team& team, Held tile, const Bits& axis, FoldOrder order, const Combine& combine) {
  constexpr std::size_t kMostRegisterBits = 6;
  Bits steps = axis;
  if (order == FoldOrder::Halves) std::ranges::reverse(steps);
  if (order == FoldOrder::Any)
    std::ranges::sort(steps, {}, [&](int bit) { return std::pair(position_of(tile.layout.threads, bit), bit); });
  for (auto step = steps.begin(); step != steps.end(); ++step) {
    Bits among_warps;
    for (auto next = step; next != steps.end() && is_among_warps(tile.layout, *next) &&
                           tile.layout.registers.size() + among_warps.size() < kMostRegisterBits;
         ++next)
      among_warps.push_back(*next);
    const auto [first, second] = halves(team, gathered(team, tile, among_warps), *step, order != FoldOrder::Neighbours);
    tile = paired(first, second, combine);
  }
  return tile;
}

Held scan(Team& team, const Held& tile, const Bits& axis, const Combine& combine) {
  Builder& b = team.b;
  Held running = tile;
  Held totals = tile;
  for (const int bit : axis) {
    const auto [first, second] = halves(team, totals, bit, false);
    const ValueIds before = first.in(tile.layout).items;
    const ValueIds after = second.in(tile.layout).items;
    const int thread = position_of(tile.layout.threads, bit);
    for (int i = 0; i < tile.layout.count(); ++i) {
      ValueId& own = running.items[i];
      if (thread >= 0) {
        // The function sees no pair that the CPU would not show it.
        const ValueId is_later = team.thread_bit(thread);
        own = b.select(is_later, combine(before[i], b.select(is_later, own, after[i])), own);
      } else if (((i >> position_of(tile.layout.registers, bit)) & 1) != 0) {
        own = combine(before[i], own);
      }
    }
    if (bit != axis.back()) totals = paired(first, second, combine);
  }
  return running;
}

}  // namespace kukri::passes::tiles
