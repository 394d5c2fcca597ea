// The text that the C API gives out.
#pragma once

#include <cstring>
#include <string>

namespace kukri::api {

/// For the caller to pass to kukri_text_free.
inline char* copy_of(const std::string& text) {
  return static_cast<char*>(std::memcpy(new char[text.size() + 1], text.c_str(), text.size() + 1));
}

}  // namespace kukri::api
