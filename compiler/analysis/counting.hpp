// What a loop carries from one pass to the next, and the counter that ends it.
#pragma once

#include "compiler/analysis/loops.hpp"

namespace kukri::analysis {

/// A parameter of a loop's header, and what it is given: on entry, and for the next pass.
struct Carried {
  ir::ValueId parameter{}, first{}, next{};
  ir::BlockId entry{}, latch{};  ///< Whose jumps give those.
};

/// Empty unless the block is the header of a loop that has one way in and one way round.
std::optional<Carried> carried_at(const ir::Function& function, const ir::FlowGraph& graph, ir::BlockId header,
                                  std::size_t position);

/// What each pass adds to it, if that is all that a pass does to it. The sum may saturate.
std::optional<ir::ValueId> step_of(const ir::Function& function, const Carried& carried);

/// `for counter in range(first, stop, step)`, or a `while` loop that does the same. Its header tests the counter, and
/// the loop changes neither its stop nor its step.
struct CountedLoop {
  const Loop* loop = nullptr;
  Carried counter;
  ir::ValueId stop{}, step{};
  bool descends = false;       ///< It goes on while the counter is above the stop, not below.
  bool includes_stop = false;  ///< It also goes on if they are equal.
  ir::BlockId body{}, exit{};  ///< Where the header leads.
  bool has_other_exits = false;
};

/// Each comes before the loops inside it.
std::vector<CountedLoop> counted_loops(const ir::Function& function, const ir::FlowGraph& graph, const Loops& loops);

}  // namespace kukri::analysis
