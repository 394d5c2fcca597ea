// Launches that have passed every check, so that one which repeats need only be compared with them.
#pragma once

#include <atomic>

#include "runtime/launch/variant.hpp"
#include "runtime/support/fork.hpp"
#include "runtime/support/growing_list.hpp"

namespace kukri::rt {

/// Safe to use from many threads.
class Precedents {
 public:
  explicit Precedents(const WordLayout& layout) : layout_(layout) {}

  /// The hot variant that has run just this launch before, floats aside, or null.
  const Variant* find(const Launch& launch, std::span<const std::uint64_t> words) const;
  void add(const Variant& variant, const Launch& launch, std::span<const std::uint64_t> words);

 private:
  struct Precedent {
    Launch launch;
    std::vector<std::pair<std::size_t, std::uint64_t>> words;  ///< The place and value of each address and integer.
    const Variant* variant;
  };

  const WordLayout& layout_;
  ShortMutex adding_;
  GrowingList<Precedent> all_;
  std::atomic<int> count_ = 0;
};

}  // namespace kukri::rt
