// Conversions between the kernel language's types.
#pragma once

#include "compiler/builtins/context.hpp"

namespace kukri::builtins {

/// Any conversion that Numba makes silently, the unsafe ones included.
Val convert(Context& c, const Val& value, Type to);
/// The one part of a value converted to a real type.
inline ir::ValueId convert_id(Context& c, const Val& value, Scalar to) { return convert(c, value, to).id(); }

/// What an operator sees: an Optional's value (raising TypeError for None), and an IntEnum's integer.
Val operand_of(Context& c, const Val& value);
ir::ValueId truth(Context& c, const Val& value);
/// A value whose parts are all zero bits.
Val zero_of(Context& c, Type type);
Val select(Context& c, ir::ValueId condition, const Val& yes, const Val& no);

}  // namespace kukri::builtins
