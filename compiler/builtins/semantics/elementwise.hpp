// Makes a function of numbers work as a NumPy ufunc does, on arrays with an array for the result.
#pragma once

#include "compiler/builtins/library/table.hpp"

namespace kukri::builtins {

/// The entry's last argument is `out`. The thread goes through every element of it, broadcasting the other arguments.
Emit elementwise(Emit of_elements);

}  // namespace kukri::builtins
