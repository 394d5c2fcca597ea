// What a program does with memory and the device, as a launch needs to know it.
#pragma once

#include "compiler/ir/ir.hpp"

namespace kukri::passes {

struct Usage {
  std::vector<bool> globals;                 ///< Which of the program's are used.
  std::vector<std::int64_t> shared_offsets;  ///< For each Shared one, its place in the block's shared memory.
  std::int64_t shared_bytes = 0, local_bytes = 0, constant_bytes = 0;
  bool fails = false;
  bool prints = false;
  bool synchronises_grid = false;
};

/// Throws CompileError if the static arrays are past a limit.
Usage usage_of(const ir::Program& program);

}  // namespace kukri::passes
