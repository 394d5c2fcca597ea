// An Error that a host can tell from the others of its kind without reading its message.
#pragma once

#include "runtime/support/fail.hpp"

namespace kukri {

class CodedError : public Error {
 public:
  CodedError(ErrorKind kind, const char* code, const std::string& message) : Error(kind, message), code_(code) {}

  const char* code() const noexcept { return code_; }

 private:
  const char* code_;
};

/// A kind, and a name like those of diagnostics' codes.
struct ErrorCode {
  ErrorKind kind;
  const char* name;
};

inline constexpr ErrorCode kNoDriver{ErrorKind::Device, "no-driver"};
inline constexpr ErrorCode kBlockTooLarge{ErrorKind::Value, "block-size"};
inline constexpr ErrorCode kNotLaunchable{ErrorKind::Type, "not-a-kernel"};

template <class... Args>
[[noreturn]] void fail(ErrorCode code, fmt::format_string<Args...> format, Args&&... args) {
  throw CodedError(code.kind, code.name, fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace kukri
