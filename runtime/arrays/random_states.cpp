#include "runtime/arrays/random_states.hpp"

#include <array>
#include <bit>
#include <vector>

namespace kukri::rt {
namespace {

constexpr int kStateBytes = 16;
/// The polynomial of 2^64 steps.
constexpr RandomState kJump = {0xBEAC0467EBA5FACB, 0xD86B048B86AA9922};

RandomState operator^(RandomState a, RandomState b) { return {a.s0 ^ b.s0, a.s1 ^ b.s1}; }

std::uint64_t split_mix(std::uint64_t seed) {
  std::uint64_t mixed = seed + 0x9E3779B97F4A7C15;
  mixed = (mixed ^ (mixed >> 30U)) * 0xBF58476D1CE4E5B9;
  mixed = (mixed ^ (mixed >> 27U)) * 0x94D049BB133111EB;
  return mixed ^ (mixed >> 31U);
}

RandomState stepped(RandomState state) {
  const std::uint64_t mixed = state.s0 ^ state.s1;
  return {std::rotl(state.s0, 55) ^ mixed ^ (mixed << 14U), std::rotl(mixed, 36)};
}

RandomState jumped(RandomState state) {
  RandomState sum;
  for (const std::uint64_t word : {kJump.s0, kJump.s1}) {
    for (unsigned bit = 0; bit < 64; ++bit) {
      if (((word >> bit) & 1U) != 0) sum = sum ^ state;
      state = stepped(state);
    }
  }
  return sum;
}

/// Some number of steps. A step is linear in the state's bits, so any number takes one look-up for each of its bytes.
class Advance {
 public:
  template <class Steps>
  static Advance of(const Steps& steps) {
    Advance advance;
    for (int position = 0; position < kStateBytes; ++position) {
      Images& images = advance.images_[position];
      for (unsigned bit = 1; bit < images.size(); bit *= 2) {
        Bytes alone = {};
        alone[position] = bit;
        const RandomState image = steps(std::bit_cast<RandomState>(alone));
        for (unsigned lower = 0; lower < bit; ++lower) images[bit + lower] = images[lower] ^ image;
      }
    }
    return advance;
  }

  RandomState operator()(RandomState state) const {
    const auto bytes = std::bit_cast<Bytes>(state);
    RandomState sum;
    for (int position = 0; position < kStateBytes; ++position) sum = sum ^ images_[position][bytes[position]];
    return sum;
  }

  Advance twice() const {
    return of([this](RandomState state) { return (*this)((*this)(state)); });
  }

 private:
  using Bytes = std::array<std::uint8_t, kStateBytes>;
  using Images = std::array<RandomState, 256>;

  std::vector<Images> images_ = std::vector<Images>(kStateBytes);
};

}  // namespace

void seed_random_states(std::span<RandomState> states, std::uint64_t seed, std::uint64_t first) {
  const Advance jump = Advance::of(jumped);
  RandomState state = {split_mix(seed), split_mix(seed)};
  for (Advance jumps = jump; first != 0; first /= 2, jumps = jumps.twice()) {
    if (first % 2 != 0) state = jumps(state);
  }
  for (RandomState& each : states) {
    each = state;
    state = jump(state);
  }
}

}  // namespace kukri::rt
