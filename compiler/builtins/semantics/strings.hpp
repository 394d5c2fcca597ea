// String and bytes literals, and the fixed-width strings of NumPy's `U` and `S` dtypes, which NULs pad.
#pragma once

#include "compiler/builtins/semantics/context.hpp"

namespace kukri::builtins {

/// A fixed-width string, a literal, or a run-time choice among literals.
bool is_string(const Context& c, Type type);
/// Refuses a fixed-width string that is too long to be a value. Any other type passes.
void require_short_enough(const Context& c, Type type);
/// Cuts or pads any string to the fixed-width type `to`.
Val convert_string(Context& c, const Val& string, Type to);

/// An i64.
ir::ValueId string_length(Context& c, const Val& string);
/// At an i64 position that is in range: a string of one character, or from bytes a uint8.
Val character_at(Context& c, const Val& string, ir::ValueId position);
/// Each character of a string, padded to `count`, as a tuple of integers.
Val character_codes(Context& c, const Val& string, std::int64_t count);
/// The narrowest fixed-width type that holds the string.
Type fixed_width_type(const Context& c, Type string);

}  // namespace kukri::builtins
