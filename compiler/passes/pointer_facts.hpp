// What the code generator may assume of a kernel's pointer.
#pragma once

namespace kukri::passes {

struct PointerFacts {
  bool unaliased = false;  ///< Nothing that the kernel reaches through it is written through another.
  bool read_only = false;
  bool aligned = false;  ///< To 16 bytes.
};

}  // namespace kukri::passes
