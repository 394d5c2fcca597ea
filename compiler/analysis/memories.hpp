// Which memory each pointer of a function may lead into.
#pragma once

#include <set>

#include "compiler/ir/graph.hpp"

namespace kukri::analysis {

/// Memory that several threads can reach and write. Local arrays and frozen ones are none.
struct Memory {
  enum class Kind : std::uint8_t {
    Argument,       ///< `index` is the parameter's value.
    Shared,         ///< `index` is its place in Program::globals.
    DynamicShared,  ///< Every such array starts at one address.
    Unknown,        ///< Its address was loaded, computed or captured.
  };

  Kind kind = Kind::Unknown;
  std::size_t index = 0;

  auto operator<=>(const Memory&) const = default;
};
using Memories = std::set<Memory>;

/// One set for each value; it is empty for all but pointers.
std::vector<Memories> find_memories(const ir::Program& program, const ir::Function& function,
                                    const ir::FlowGraph& graph);

/// Whether some byte may belong to both. Two arguments may overlap unless they are known to be `disjoint`.
bool may_overlap(const Memories& a, const Memories& b, bool disjoint);

}  // namespace kukri::analysis
