// Conversions between the kernel language's types.
#pragma once

#include "compiler/builtins/semantics/context.hpp"

namespace kukri::builtins {

/// Any conversion that Numba makes silently, the unsafe ones included.
Val convert(Context& c, const Val& value, Type to);
/// The one part of a value converted to a real type.
inline ir::ValueId convert_id(Context& c, const Val& value, Scalar to) { return convert(c, value, to).id(); }

/// What a type does when it is called: also between a time and its count.
Val cast(Context& c, const Val& value, Type to);

/// An Optional's value, which is zeros where it is None.
Val payload_of(const Val& optional);
/// What an operator sees: an Optional's value (raising TypeError for None), the number that a member of an IntEnum,
/// or of an enum of floats, acts as, and a small array for what may be one or a view.
Val operand_of(Context& c, const Val& value);
/// The same, but what may be a view is not read into a small array, so it goes on showing later stores.
Val as_it_is(Context& c, const Val& value);
/// Whether it is the type of such a member.
bool acts_as_number(Type type);
ir::ValueId truth(Context& c, const Val& value);
/// Whether any of the parts differs from zero.
ir::ValueId is_nonzero(Context& c, const Val& value);
/// False where a value is absent. The test may run the user's code, which must not see the zeros that stand in for it.
ir::ValueId if_present(Context& c, ir::ValueId is_present, const std::function<ir::ValueId()>& test);
/// A value whose parts are all zero bits.
Val zero_of(Context& c, Type type);
Val select(Context& c, ir::ValueId condition, const Val& yes, const Val& no);

struct Case {
  ir::ValueId holds;
  Val value;
};
/// The value of the first case that holds, or else of the last, in the type that all of them merge to.
Val first_that_holds(Context& c, const std::vector<Case>& cases);
/// The same, but it raises if none holds.
Val look_up(Context& c, const std::vector<Case>& cases, std::string exception, std::string message);
/// What `compute`, which must have no effects, gives for whichever Constant a Choice is. Any other value is its own
/// one alternative.
Val for_each_choice(Context& c, const Val& value, const std::function<Val(const Val&)>& compute);

}  // namespace kukri::builtins
