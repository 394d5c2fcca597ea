// How the evaluator gives up on one operation.
#pragma once

#include "compiler/eval/model.hpp"

namespace kukri::eval {

/// Thrown where a value cannot be worked out. Whatever catches it makes unknown what the operation might have changed.
struct Unknown : std::exception {
  explicit Unknown(std::shared_ptr<Poison> poison) : poison(std::move(poison)) {}
  const char* what() const noexcept override { return poison->reason.c_str(); }

  std::shared_ptr<Poison> poison;  ///< The innermost expression fills in its origin.
};

template <class... Args>
[[noreturn]] void give_up(fmt::format_string<Args...> format, Args&&... args) {
  throw Unknown(std::make_shared<Poison>(Place(), fmt::format(format, std::forward<Args>(args)...)));
}

/// For a fault in a call of kukri's own decorators, whose code tells a host which exception to raise.
struct Refused : Unknown {
  Refused(std::shared_ptr<Poison> poison, Code code) : Unknown(std::move(poison)), code(code) {}

  Code code;
};

template <class... Args>
[[noreturn]] void give_up(Code code, fmt::format_string<Args...> format, Args&&... args) {
  throw Refused(std::make_shared<Poison>(Place(), fmt::format(format, std::forward<Args>(args)...)), code);
}

/// Thrown where Python certainly raises. Only a handler in the file may go on from it.
struct Raised : Unknown {
  Raised(std::shared_ptr<Poison> poison, Value exception)
      : Unknown(std::move(poison)), exception(std::move(exception)) {}

  Value exception;
};

[[noreturn]] void raise_builtin(std::string_view type, const std::string& message);

/// `type` is one of Python's exception classes.
template <class... Args>
[[noreturn]] void raise_error(std::string_view type, fmt::format_string<Args...> format, Args&&... args) {
  raise_builtin(type, fmt::format(format, std::forward<Args>(args)...));
}

inline void require_known(const Value& value) {
  if (std::shared_ptr<Poison> poison = value.poison()) throw Unknown(std::move(poison));
}

inline std::int64_t require_int64(const Value& value) {
  require_known(value);
  const std::optional<Int> integer = value.integer();
  if (!integer || *integer < INT64_MIN || *integer > INT64_MAX)
    give_up("a 64-bit integer is needed here, not {}", value.describe());
  return static_cast<std::int64_t>(*integer);
}

/// A poison for something that a library has under this path. `is_imported` says that it certainly exists by now.
Value from_outside(std::string_view path, const Poison& cause, bool is_imported);

}  // namespace kukri::eval
