// Arrays on their way into and out of `kukri run`.
#pragma once

#include "compiler/values/value.hpp"

namespace kukri::command {

/// NumPy's file format is this, a version, the header's length, a Python dict, and the elements.
inline constexpr std::string_view kNpyMagic = "\x93NUMPY";

// npy_reader.cpp
/// From the bytes of a .npy file, in this machine's byte order. `path` names it in errors.
values::Value read_npy(const std::string& path, std::string_view bytes);

// npy_writer.cpp
std::string write_npy(const rt::ArrayView& array);

// tolist.cpp
/// As Python prints `array.tolist()`, except that a record's array field is a list too, and text is escaped to ASCII.
std::string print_as_list(const rt::ArrayView& array);

}  // namespace kukri::command
