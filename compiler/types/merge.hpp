// The type that a variable has where paths meet.
#pragma once

#include <optional>

#include "runtime/types/type.hpp"

namespace kukri {

/// NumPy's promotion, which is not the operators' rule: int32 with uint32 is int64, and int64 with uint64 float64.
Scalar promote(Scalar a, Scalar b);

/// Whether these are integers that only an int65 holds both of: one is a uint64 and the other signed, or one is an
/// int65.
bool mixes_signs(Type a, Type b);

/// The type that a weak number takes beside a float or a complex number: that one's width, and its own kind.
Scalar weak_beside(Scalar weak, Scalar other);

/// The narrowest type that holds both, if there is one.
std::optional<Type> merge(Type a, Type b);

}  // namespace kukri
