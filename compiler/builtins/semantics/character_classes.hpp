// What Python's string predicates say of each Unicode character, as a table for prelude/text.py.
#pragma once

#include "compiler/values/value.hpp"

namespace kukri::builtins {

/// Makes later compilations follow this version of Unicode, or the nearest earlier one that kukri has. Without a call
/// they follow the newest. The Python package passes its interpreter's.
void use_unicode_version(int major, int minor);

/// An array of uint32, in ascending order. Each starts a run of characters: its top 21 bits are the first code point,
/// and the rest are the run's classes. Each ASCII character is a run of its own.
values::Value character_classes();

}  // namespace kukri::builtins
