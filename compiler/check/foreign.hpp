// Calls of functions that `cuda.declare_device` declares.
#pragma once

#include "compiler/builtins/library/table.hpp"
#include "compiler/values/foreign.hpp"

namespace kukri::check {

builtins::Val call_foreign(builtins::Context& c, const values::Foreign& callee, const builtins::Vals& arguments,
                           const builtins::Keywords& keywords);

}  // namespace kukri::check
