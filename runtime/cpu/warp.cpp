#include "runtime/cpu/warp.hpp"

#include <atomic>
#include <bit>

namespace kukri::rt::cpu {
namespace {

bool has(std::uint32_t lanes, int lane) { return lane >= 0 && lane < kWarpSize && ((lanes >> lane) & 1U) != 0; }

template <class Predicate>
std::uint32_t lanes_where(std::uint32_t among, Predicate predicate) {
  std::uint32_t found = 0;
  for (; among != 0; among &= among - 1) {
    const int lane = std::countr_zero(among);
    if (predicate(lane)) found |= 1U << lane;
  }
  return found;
}

std::uint64_t result_for(const Warp& warp, Wait kind, std::uint32_t group, std::uint32_t ballot, int lane) {
  const auto matching = [&] {
    return lanes_where(group, [&](int other) { return warp.operand[other] == warp.operand[lane]; });
  };
  switch (kind) {
    case Wait::ShuffleIndex:
    case Wait::ShuffleUp:
    case Wait::ShuffleDown:
    case Wait::ShuffleXor: {
      const int source = shuffle_source(kind, lane, warp.source_lane[lane]);
      if (source < 0 || source >= kWarpSize) return warp.operand[lane];
      return has(group, source) ? warp.operand[source] : 0;
    }
    case Wait::VoteAll: return ballot == group ? 1 : 0;
    case Wait::VoteAny: return ballot != 0 ? 1 : 0;
    case Wait::VoteEqual: return ballot == group || ballot == 0 ? 1 : 0;
    case Wait::Ballot: return ballot;
    case Wait::MatchAny: return matching();
    case Wait::MatchAll: return matching() == group ? group : 0;
    default: return group;
  }
}

bool is_awaited(const Region& region) {
  return region.wait == Wait::Yield && !std::atomic_ref(region.is_waited_out).load(std::memory_order_relaxed);
}

/// Returns the lanes that go on.
std::uint32_t complete(const Warp& warp, Wait kind, std::uint32_t group) {
  const std::uint32_t ballot = lanes_where(group, [&](int lane) { return warp.operand[lane] != 0; });
  for (int lane = 0; lane < kWarpSize; ++lane) {
    if (has(group, lane)) warp.result[lane] = result_for(warp, kind, group, ballot, lane);
  }
  return group;
}

}  // namespace

int shuffle_source(Wait kind, int lane, std::uint64_t argument) {
  const int amount = static_cast<int>(argument % kWarpSize);
  if (kind == Wait::ShuffleIndex) return amount;
  if (kind == Wait::ShuffleXor) return lane ^ amount;
  return kind == Wait::ShuffleUp ? lane - amount : lane + amount;
}

std::int32_t awaited_loop(std::span<const std::int32_t> next, std::span<const Region> regions) {
  std::int32_t earliest = INT32_MAX;
  for (const std::int32_t region : next) {
    if (region != kExited && region < earliest && is_awaited(regions[region])) earliest = region;
  }
  return earliest;
}

std::uint32_t lanes_next_in_step(std::span<const std::int32_t> next, std::span<const Region> regions, bool is_stuck) {
  std::int32_t earliest = INT32_MAX;
  for (const std::int32_t region : next) {
    if (region == kExited || region >= earliest) continue;
    const Wait wait = regions[region].wait;
    if (wait == Wait::Step || (!is_stuck && is_warp_operation(wait)) || is_awaited(regions[region])) earliest = region;
  }
  if (earliest == INT32_MAX || regions[earliest].wait != Wait::Step) return 0;
  std::uint32_t lanes = 0;
  for (std::size_t lane = 0; lane < next.size(); ++lane)
    lanes |= static_cast<std::uint32_t>(next[lane] == earliest) << lane;
  return lanes;
}

std::uint32_t complete_warp_operations(const Warp& warp, std::span<const Region> regions) {
  const auto kind_of = [&](int lane) { return regions[warp.next[lane]].wait; };
  const std::uint32_t present = ~0U >> (kWarpSize - warp.next.size());
  const std::uint32_t live = lanes_where(present, [&](int lane) { return warp.next[lane] != kExited; });
  std::uint32_t waiting = lanes_where(
      live, [&](int lane) { return is_warp_operation(kind_of(lane)) && kind_of(lane) != Wait::ActiveMask; });
  std::uint32_t released = 0;
  while (waiting != 0) {
    const int leader = std::countr_zero(waiting);
    const Wait kind = kind_of(leader);
    const std::uint32_t group =
        lanes_where(waiting, [&](int lane) { return kind_of(lane) == kind && warp.mask[lane] == warp.mask[leader]; });
    waiting &= ~group;
    if ((warp.mask[leader] & live & ~group) == 0) released |= complete(warp, kind, group);
  }
  // Lanes that ask who is active let the others catch up first, as a GPU's come together again after a branch.
  const bool others_spin = lanes_where(live, [&](int lane) { return kind_of(lane) == Wait::Yield; }) != 0;
  if (released != 0 && !others_spin) return released;
  for (waiting = lanes_where(live, [&](int lane) { return kind_of(lane) == Wait::ActiveMask; }); waiting != 0;) {
    const std::int32_t region = warp.next[std::countr_zero(waiting)];
    const std::uint32_t group = lanes_where(waiting, [&](int lane) { return warp.next[lane] == region; });
    waiting &= ~group;
    released |= complete(warp, Wait::ActiveMask, group);
  }
  return released;
}

}  // namespace kukri::rt::cpu
