// Weak numbers: under `literals="weak"`, a Python number takes on the width of a float that it meets.
#pragma once

#include "compiler/builtins/semantics/context.hpp"

namespace kukri::builtins {

/// A number's type as a program can name it, which is neither weak nor an int65.
inline Type strong(Type type) { return type.is_number() ? Type(type.scalar()) : type; }
inline Val strong(const Val& value) { return value.type.is_weak() ? Val{strong(value.type), value.parts} : value; }
/// Makes a value weak if it has one of Python's own types: int64, uint64, float64 or complex128.
Val weak(Val value);
/// The operands of one operation, all strong, with each weak one converted for the widest float among the rest.
Vals settle_weak(Context& c, Vals operands);

}  // namespace kukri::builtins
