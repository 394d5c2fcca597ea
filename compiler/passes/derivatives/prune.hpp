// Reverse mode emits every replay whole. This drops what the derivative does not need, loops and branches included.
#pragma once

#include <set>

#include "compiler/passes/derivatives/structured_builder.hpp"

namespace kukri::passes::derivatives {

struct Needs {
  ir::ValueIds effects;
  /// Checks that stay, and those that stay if their loop does. Neither does if it needs what is spoiled.
  ir::ValueIds checks, weak_checks;
  std::set<ir::ValueId> spoiled;
};

/// Gives a flag for each value that is left. A local array that is read keeps all that writes it.
std::vector<bool> prune(StructuredBuilder& b, const Needs& needs);

}  // namespace kukri::passes::derivatives
