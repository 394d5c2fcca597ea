// Tells whether one of the toolkit's files has been replaced, without reading it.
#pragma once

#include <sys/stat.h>

#include "runtime/support/fail.hpp"

namespace kukri::toolkit {

/// Its path, size and time of modification. Empty if it is not there.
inline std::string stamp_of(const std::string& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return {};
  return fmt::format("{} {} {}.{}\n", path, status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
}

}  // namespace kukri::toolkit
