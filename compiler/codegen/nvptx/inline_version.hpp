// The version of PTX that a program's inline PTX needs. A driver refuses a module of a later version than its own.
#pragma once

#include "compiler/ir/ir.hpp"

namespace kukri::codegen {

/// From 74, for 7.4, to 80; or 0 for a program without inline PTX.
int inline_ptx_version(const ir::Program& program);

}  // namespace kukri::codegen
