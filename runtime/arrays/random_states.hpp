// Seeds the states of xoroshiro128+, which kernels draw from. They are those of Numba's cuda.random.
#pragma once

#include <cstdint>
#include <span>

namespace kukri::rt {

struct RandomState {
  std::uint64_t s0 = 0, s1 = 0;
};

/// Each state is 2^64 steps on from the one before, and the first is `first` such jumps from the seed's own.
void seed_random_states(std::span<RandomState> states, std::uint64_t seed, std::uint64_t first);

}  // namespace kukri::rt
