// A read-only array suits a signature that does not say `readonly`, provided that the function never writes it.
#pragma once

#include "runtime/types/ranking.hpp"

namespace kukri {

/// As best_match(). If no candidate suits, it tries again as though every array and record could be written.
std::optional<Match> best_match_for_reading(std::span<const std::vector<Type>> candidates,
                                            std::span<const Type> arguments);

/// The declared type, with each array and record in it read-only if its counterpart in `given` is.
Type readonly_like(Type declared, Type given);

}  // namespace kukri
