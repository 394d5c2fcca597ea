// What threads do together can be replayed and reversed only if the same threads come to it in either direction.
#pragma once

#include "compiler/passes/derivatives/primal.hpp"

namespace kukri::passes::derivatives {

/// `meetings` are the waits and the calls of collectives that the derivative makes.
void require_together(const Primal& primal, const std::set<ir::ValueId>& meetings);

}  // namespace kukri::passes::derivatives
