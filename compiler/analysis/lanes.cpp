#include "compiler/analysis/lanes.hpp"

#include <algorithm>
#include <numeric>

namespace kukri::analysis {
namespace {

using rt::cpu::kWarpSize;

bool may_hold_at(const Equation& equation, const Coordinates& gap) {
  const auto& [left, right] = equation;
  std::int64_t difference = left.constant - right.constant;
  for (std::size_t i = 0; i < gap.size(); ++i) difference += left.slopes[i] * gap[i];
  // The two drifts have to make up for it.
  const std::int64_t unit = std::gcd(left.drift.unit, right.drift.unit);
  if (unit == 0) return difference == 0;
  return difference % unit == 0 && difference >= right.drift.range.low - left.drift.range.high &&
         difference <= right.drift.range.high - left.drift.range.low;
}

/// For lanes of which only this is known: which of their coordinates differ.
bool may_hold_somewhere(const Equation& equation, const Coordinates& differs) {
  const auto& [left, right] = equation;
  std::vector<std::size_t> moving;
  for (std::size_t i = 0; i < differs.size(); ++i) {
    if (differs[i] != 0 && left.slopes[i] != 0) moving.push_back(i);
  }
  if (moving.empty()) return may_hold_at(equation, {});
  if (moving.size() > 1 || left.constant != right.constant) return true;
  if (left.drift.unit == 0 && right.drift.unit == 0) return false;
  // Two threads of a block are less than its extent apart, so no multiple of that makes up for it.
  const unsigned axes = left.drift.block_axes & right.drift.block_axes;
  return std::abs(left.slopes[moving.front()]) != 1 || ((axes >> moving.front()) & 1U) == 0;
}

}  // namespace

LanePairs::LanePairs(const std::optional<rt::Extents>& block, const std::array<bool, 4>& told_apart)
    : is_exact_(block.has_value()) {
  if (block) {
    const auto [x, y, z] = *block;
    const bool warps_are_alike = x % kWarpSize == 0 || y * z == 1 || (kWarpSize % x == 0 && x * y % kWarpSize == 0);
    for (std::int64_t first = 0; first < (warps_are_alike ? 1 : x * y * z); first += kWarpSize) add_warp(*block, first);
  } else {
    for (std::int64_t axes = 1; axes < 8; ++axes) gaps_.push_back({axes & 1, (axes >> 1) & 1, axes >> 2, 1});
  }
  std::erase_if(gaps_, [&](const Coordinates& gap) {
    for (std::size_t i = 0; i < gap.size(); ++i) {
      if (gap[i] != 0 && told_apart[i]) return false;
    }
    return true;
  });
}

void LanePairs::add_warp(const rt::Extents& block, std::int64_t first) {
  const auto [x, y, z] = block;
  std::vector<Coordinates> lanes;
  for (std::int64_t thread = first; thread < std::min(first + kWarpSize, x * y * z); ++thread)
    lanes.push_back({thread % x, thread / x % y, thread / (x * y), thread - first});
  for (const Coordinates& a : lanes) {
    for (const Coordinates& b : lanes) {
      const Coordinates gap{a[0] - b[0], a[1] - b[1], a[2] - b[2], a[3] - b[3]};
      const auto place = std::ranges::lower_bound(gaps_, gap);
      if (a != b && (place == gaps_.end() || *place != gap)) gaps_.insert(place, gap);
    }
  }
}

bool LanePairs::may_solve(std::span<const Equation> equations) const {
  // Only sides that differ by numbers alone say anything.
  std::vector<const Equation*> telling;
  for (const Equation& each : equations) {
    if (each.left.slopes == each.right.slopes && each.left.uniform == each.right.uniform) telling.push_back(&each);
  }
  return std::ranges::any_of(gaps_, [&](const Coordinates& gap) {
    return std::ranges::all_of(telling, [&](const Equation* each) {
      return is_exact_ ? may_hold_at(*each, gap) : may_hold_somewhere(*each, gap);
    });
  });
}

}  // namespace kukri::analysis
