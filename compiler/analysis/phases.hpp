// A loop with a barrier in each pass keeps its threads in one pass, so they agree on its counters there. That shows the
// two halves of a double buffer, or of a tree reduction, to be apart.
#pragma once

#include "compiler/analysis/affine.hpp"
#include "compiler/analysis/loops.hpp"

namespace kukri::analysis {

/// An index of an access.
struct Index {
  ir::ValueId value{};
  ir::ValueId access{};
  ir::BlockId block{};
};

/// A snapshot, like the ranges that it is made from.
class Phases {
 public:
  Phases(const ir::Function& function, const Ranges& ranges, const AffineForms& forms);

  /// Whether any thread's `a` differs from any other's `b`, unless a barrier stands between their accesses.
  bool keep_apart(const Index& a, const Index& b) const;

 private:
  struct PhasedLoop {
    const Loop* loop;
    ir::ValueId barrier;
    ir::BlockId block;  ///< The barrier's.
  };

  bool follows_barrier(const PhasedLoop& phased, const Index& index) const;
  bool are_in_one_pass(const PhasedLoop& phased, const Index& a, const Index& b) const;
  /// Whether all threads have one value for it in a pass of the loop, or at any time if that is null.
  bool is_agreed(const Loop* loop, ir::ValueId value) const;
  bool lies_below(const Loop* loop, const Index& low, const Index& high) const;
  bool have_other_remainders(const Loop* loop, ir::ValueId a, ir::ValueId b) const;
  bool differ_in_each_turn(const Loop& loop, ir::ValueId a, ir::ValueId b) const;

  const ir::Function& function_;
  const Ranges& ranges_;
  const AffineForms& forms_;
  Loops loops_;
  std::vector<PhasedLoop> phased_;
};

}  // namespace kukri::analysis
