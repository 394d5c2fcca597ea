// Calls of functions that `cuda.declare_device` declares.
#pragma once

#include "compiler/builtins/table.hpp"
#include "compiler/eval/foreign.hpp"

namespace kukri::check {

builtins::Val call_foreign(builtins::Context& c, const eval::Foreign& callee, const builtins::Vals& arguments,
                           const builtins::Keywords& keywords);

}  // namespace kukri::check
