// Compiles CUDA C++ to PTX, with NVRTC.
#pragma once

#include <string>
#include <vector>

namespace kukri::toolkit {

struct CudaSource {
  std::string name;  ///< Its path. `#include` also looks in that folder.
  std::string text;
  std::vector<std::string> include_directories;  ///< They come after the toolkit's own.
};

/// Relocatable PTX for an architecture such as "sm_90". Throws an Error that holds the compiler's log.
std::string compile_cuda(const CudaSource& source, const std::string& architecture, bool line_info);

/// Text that changes when NVRTC, or the place of the toolkit's headers, does.
std::string nvrtc_identity();
/// Text that changes when one of those headers does. It takes a look at each file.
std::string headers_identity();

}  // namespace kukri::toolkit
