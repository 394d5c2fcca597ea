// A tuple that holds another twice over is cheap to make, and can be far too large to go through.
#pragma once

#include "compiler/values/value.hpp"

namespace kukri::values {

/// Which limit on types the tuples and slices in this value are past. Empty if they are past none.
std::string excess_nesting(const Value& value);

}  // namespace kukri::values
