// Finds the user's headers that a CUDA C++ source may include, since NVRTC does not say which it read.
#pragma once

#include <map>

#include "compiler/toolkit/nvrtc.hpp"

namespace kukri::toolkit {

struct Includes {
  /// By path, the text of every file that an `#include` can name, whatever the conditions around it.
  std::map<std::string, std::string> headers;
  /// False if a macro names a header, so that there may be more.
  bool complete = true;
};

Includes scan_includes(const CudaSource& source);

}  // namespace kukri::toolkit
