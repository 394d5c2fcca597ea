// A kernel runs none of the methods that a subclass of a tuple or an enum defines. An operation that Python would hand
// to one is refused, since the base's operation would give another value.
#pragma once

#include "compiler/builtins/semantics/context.hpp"

namespace kukri::builtins {

/// Refuses a value whose class has its own version of one of these methods.
void refuse_own_methods(const Context& c, Type type, const std::vector<std::string>& methods);

}  // namespace kukri::builtins
