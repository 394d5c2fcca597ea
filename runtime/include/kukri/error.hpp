// The one exception type that kukri throws.
#pragma once

#include <stdexcept>
#include <string>

namespace kukri {

enum class ErrorKind {
  Compile,   ///< The program is wrong; what() holds the diagnostics.
  Type,      ///< The arguments match no signature.
  Value,     ///< A launch shape, size or option is out of range.
  Kernel,    ///< A thread of an earlier launch raised an exception.
  Device,    ///< The driver or the device failed, or is missing.
  File,      ///< A file or a part of the CUDA toolkit cannot be read or written.
  Internal,  ///< A fault in kukri itself.
};

class Error : public std::runtime_error {
 public:
  Error(ErrorKind kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}

  ErrorKind kind() const noexcept { return kind_; }

 private:
  ErrorKind kind_;
};

}  // namespace kukri
