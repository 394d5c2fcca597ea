// Arrays on their way into and out of `kukri run`.
#pragma once

#include "compiler/eval/value.hpp"

namespace kukri::command {

// npy.cpp
/// From the bytes of a .npy file. `path` names it in errors.
eval::Value read_npy(const std::string& path, std::string_view bytes);
std::string write_npy(const rt::ArrayView& array);

// tolist.cpp
/// As Python prints `array.tolist()`, except that a record's array field is a list too, and text is escaped to ASCII.
std::string print_as_list(const rt::ArrayView& array);

}  // namespace kukri::command
