// Bounds on an integer, read as signed. An i1 is 0 or 1.
#pragma once

#include <algorithm>

#include "compiler/ir/ir.hpp"

namespace kukri::analysis {

struct Interval {
  /// Wide enough for the product of two bounds.
  using Bound = __int128;

  static Interval whole(Repr type);

  /// Empty until something is known to reach the value.
  bool is_empty() const { return low > high; }
  bool is_within(const Interval& outer) const { return !is_empty() && low >= outer.low && high <= outer.high; }
  bool fits(Repr type) const { return is_within(whole(type)); }
  bool is_natural() const { return !is_empty() && low >= 0; }
  bool is_single() const { return low == high; }
  Interval meet(const Interval& other) const { return {std::max(low, other.low), std::min(high, other.high)}; }
  Interval join(const Interval& other) const;
  bool operator==(const Interval&) const = default;

  Bound low = 1, high = 0;
};

/// An operation's result if integers did not wrap. `from` is its first operand's type. No operand is empty.
Interval unwrapped_result(const ir::Instruction& instruction, Repr from, const std::vector<Interval>& operands);

}  // namespace kukri::analysis
