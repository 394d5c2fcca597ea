// Warp operations among the threads of a block that waits on the CPU.
#pragma once

#include <cstdint>
#include <span>

#include "runtime/cpu/abi.hpp"

namespace kukri::rt::cpu {

/// One warp's part of the reserved slots.
struct Warp {
  std::span<const std::int32_t> next;  ///< One entry for each lane that exists.
  const std::uint32_t* mask;
  const std::uint64_t* operand;
  const std::uint64_t* source_lane;
  std::uint64_t* result;
};

/// The lane that a shuffle reads, which may lie past either end of the warp.
int shuffle_source(Wait kind, int lane, std::uint64_t argument);

/// The earliest region at which lanes yield in a loop that those further on are to wait for, or INT32_MAX.
std::int32_t awaited_loop(std::span<const std::int32_t> next, std::span<const Region> regions);

/// The lanes at the warp's earliest Step. There are none if others are in an earlier awaited loop. Nor are there if
/// others wait at an earlier warp operation, unless the warp `is_stuck`: no such operation can complete.
std::uint32_t lanes_next_in_step(std::span<const std::int32_t> next, std::span<const Region> regions, bool is_stuck);

/// Completes each operation whose live lanes all wait with the same kind and mask. Returns the lanes that go on.
std::uint32_t complete_warp_operations(const Warp& warp, std::span<const Region> regions);

}  // namespace kukri::rt::cpu
