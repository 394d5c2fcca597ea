// Whether a kernel's end can depend on something outside its launch.
#pragma once

#include "compiler/ir/ir.hpp"

namespace kukri::passes {

/// Whether it may run until another kernel, or the host, has written something. It errs toward yes, but a loop of
/// plain loads does not count, since those need never see such a write.
bool may_wait(const ir::Program& program);

}  // namespace kukri::passes
