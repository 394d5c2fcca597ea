// How the evaluator gives up on one statement.
#pragma once

#include "compiler/eval/value.hpp"

namespace kukri::eval {

/// Thrown where a value cannot be worked out. The statement that catches it poisons what it would have bound.
struct Unknown : std::exception {
  explicit Unknown(std::shared_ptr<Poison> poison) : poison(std::move(poison)) {}
  const char* what() const noexcept override { return poison->reason.c_str(); }

  std::shared_ptr<Poison> poison;  ///< The innermost expression fills in its origin.
};

template <class... Args>
[[noreturn]] void give_up(fmt::format_string<Args...> format, Args&&... args) {
  throw Unknown(std::make_shared<Poison>(Place(), fmt::format(format, std::forward<Args>(args)...)));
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

/// Marks the lists, dicts and arrays in `value` as possibly changed.
void spoil(const Value& value, const std::shared_ptr<Poison>& cause);

}  // namespace kukri::eval
