// Finds the loops whose passes can be reversed in any order, and so need no tape.
#pragma once

#include "compiler/passes/derivatives/activity.hpp"

namespace kukri::passes::derivatives {

/// For each active parameter of a loop: the values that are it, plus terms that no such parameter affects.
using Sums = std::map<ir::ValueId, std::set<ir::ValueId>>;

/// Absent unless all that the loop does with its active parameters is add to them. Their adjoints then never change.
std::optional<Sums> find_sums(const Primal& primal, const Activity& activity, const Loop& loop);

}  // namespace kukri::passes::derivatives
