// The GPU architectures that LLVM knows, and the names that PTX allows.
#pragma once

#include <string>

namespace kukri::codegen {

struct Architecture {
  std::string_view name;
  int number;       ///< 90 for sm_90 and sm_90a.
  int ptx_version;  ///< The lowest that serves: 78 for 7.8.
};

/// Throws an Error that lists the architectures if there is none of this name.
const Architecture& architecture_named(const std::string& name);
/// The architecture with all that a device of this number has, in code that runs on no other: sm_90a for 90.
std::string specific_architecture_for(int device);

}  // namespace kukri::codegen
