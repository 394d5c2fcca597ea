// Throwing an Error with a formatted message.
#pragma once

#include <fmt/core.h>

#include <kukri/error.hpp>
#include <utility>

namespace kukri {

template <class... Args>
[[noreturn]] void fail(ErrorKind kind, fmt::format_string<Args...> format, Args&&... args) {
  throw Error(kind, fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace kukri
