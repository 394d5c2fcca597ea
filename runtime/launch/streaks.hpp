// Counts the launches that share their shapes, to find those that deserve a hot variant.
#pragma once

#include "runtime/launch/variant.hpp"
#include "runtime/support/growing_list.hpp"

namespace kukri::rt {

/// For one thread at a time.
class Streaks {
 public:
  struct Verdict {
    bool is_ripe = false;      ///< A hot variant for this launch has been asked for, now or before.
    std::optional<Facts> hot;  ///< Its facts, if that is now.
  };

  explicit Streaks(const WordLayout& layout) : layout_(layout) {}

  Verdict count(const Facts& facts, std::span<const std::uint64_t> words, const GrowingList<Variant>& variants);
  /// Call once that hot variant has come, or has failed to.
  void end(const Facts& hot);

 private:
  /// `facts.fixed` has the integers that have not changed among its launches.
  struct Streak {
    std::uint64_t digest = 0;  ///< Of its shapes.
    Facts facts;
    std::int64_t launches = 0;
    bool is_ripe = false;
  };

  void begin(std::uint64_t digest, const Facts& facts, std::span<const std::uint64_t> words);

  const WordLayout& layout_;
  std::vector<Streak> streaks_;
  std::size_t next_replaced_ = 0;
  int ripened_ = 0;
};

}  // namespace kukri::rt
