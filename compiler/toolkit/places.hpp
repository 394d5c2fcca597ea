// Where a toolkit may be installed.
#pragma once

#include <filesystem>
#include <vector>

namespace kukri::toolkit {

/// A toolkit's folder, or the Python packages that together stand for one.
struct Installation {
  std::vector<std::filesystem::path> roots;
  bool is_named = false;  ///< The user chose it, through a variable such as CUDA_HOME.
};

/// In the documented order, with no root twice. They need not exist.
std::vector<Installation> installations();

}  // namespace kukri::toolkit
