// The border of the C API, which no exception may cross.
#pragma once

#include <kukri/runtime.h>

#include <string>
#include <vector>

#include "runtime/support/fail.hpp"

namespace kukri::api {

struct Finding {
  std::string file;
  int line = 0, column = 0;
  std::string code, message;
  bool is_warning = false;
  int end_column = 0;
  std::string help = {};
  std::vector<Finding> notes = {};
};

/// For the caller to free.
kukri_error* make_error(kukri_status status, std::string text, std::vector<Finding> findings);

/// The exception that is being handled, as an error for the caller to free.
kukri_error* current_error(std::vector<Finding> findings = {}) noexcept;

template <class Work>
kukri_error* guarded(Work work) noexcept {
  try {
    work();
    return nullptr;
  } catch (...) {
    return current_error();
  }
}

/// Throws if the caller passed NULL for the parameter `name`.
template <class T>
T* required(T* pointer, const char* name) {
  if (pointer == nullptr) fail(ErrorKind::Value, "'{}' cannot be NULL", name);
  return pointer;
}

/// Where a function leaves its result, which stays NULL if it fails.
template <class T>
T*& result(T** place, const char* name) {
  return *required(place, name) = nullptr;
}

}  // namespace kukri::api
