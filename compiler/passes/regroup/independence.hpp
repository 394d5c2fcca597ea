// Whether threads may be run in any groups and any order.
#pragma once

#include "compiler/passes/regroup/survey.hpp"

namespace kukri::passes::regroup {

/// The first thing in a kernel that shows how its threads are grouped, or that cannot be seen into.
std::optional<Obstacle> find_cooperation(const ir::Program& program, const ir::Function& kernel);

/// An access that may touch an element which another point writes. Indices are taken to lie within their axes.
std::optional<Obstacle> find_meeting(const Survey& survey);

}  // namespace kukri::passes::regroup
