// The tests, such as `if i < n`, that a thread must pass before it does anything.
#pragma once

#include "compiler/ir/graph.hpp"

namespace kukri::analysis {

/// `low < high` or `low <= high`. A thread for which it is false ends at once.
struct Guard {
  ir::ValueId low{}, high{};
  bool is_strict = false;
  ir::ValueId condition{};  ///< The comparison that says so, by having this value.
  bool holds = true;
};

std::vector<Guard> opening_guards(const ir::Function& function, const ir::FlowGraph& graph);

}  // namespace kukri::analysis
