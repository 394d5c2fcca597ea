// What each value of a function may vary with: some of its parameters, memory, and the passes of loops.
#pragma once

#include <functional>

#include "compiler/ir/graph.hpp"

namespace kukri::analysis {

/// The low bits stand for the parameters that were asked about.
enum Influence : unsigned {
  kAnyAsked = 0xFF,
  kSteadyMemory = 1U << 8,    ///< Memory that nothing writes.
  kChangingMemory = 1U << 9,  ///< What comes from that may vary with every parameter too.
  kPasses = 1U << 10,
};

/// A set of Influences for each value. One that is used after its loop also varies with what ends that loop, which is
/// not counted. `is_steady` tells whether a Load gives the same whenever it reads one address.
std::vector<unsigned> find_influences(const ir::Function& function, const ir::FlowGraph& graph,
                                      const ir::ValueIds& asked,
                                      const std::function<bool(const ir::Instruction&)>& is_steady);

/// For each block, the nearest one that every path from it to a Return goes through. Paths that raise do not count.
std::vector<std::optional<ir::BlockId>> find_joins(const ir::Function& function, const ir::FlowGraph& graph);

}  // namespace kukri::analysis
