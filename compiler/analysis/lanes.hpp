// Whether two lanes of one warp can agree on some integers.
#pragma once

#include "compiler/analysis/affine.hpp"
#include "runtime/launch/facts.hpp"

namespace kukri::analysis {

/// One lane's `left` equals another's `right`.
struct Equation {
  Affine left, right;
};

/// All the ways in which two lanes of a warp can lie to each other.
class LanePairs {
 public:
  /// Lanes that differ only in coordinates that are not among those `told_apart` count as one.
  LanePairs(const std::optional<rt::Extents>& block, const std::array<bool, 4>& told_apart);

  /// False only if no two lanes can meet all the equations at once.
  bool may_solve(std::span<const Equation> equations) const;

 private:
  void add_warp(const rt::Extents& block, std::int64_t first);

  /// Differences of coordinates. If the block is unknown, they only say which coordinates differ.
  std::vector<Coordinates> gaps_;
  bool is_exact_;
};

}  // namespace kukri::analysis
