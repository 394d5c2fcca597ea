// Attaches rules for derivatives to what builtins and the user's functions give.
#pragma once

#include "compiler/builtins/semantics/context.hpp"

namespace kukri::builtins {

/// Ends a check that has come to a derivative, so that it can start again with Unit::differentiates.
struct WantsDerivatives : std::exception {};

/// `result`, whose derivative by the arguments is what `rule(adjoint, result, *arguments)` says, or for None is 0.
Val with_rule(Context& c, const Val& rule, const Vals& arguments, Val result, bool joins_threads = false);

/// The same by the function of this name in prelude/derivatives.py, if there is one and derivatives are taken.
Val with_own_rule(Context& c, std::string_view name, const Vals& arguments, Val result);
/// The same for a function of libdevice.
Val with_library_rule(Context& c, std::string_view name, const Vals& arguments, Val result);

bool holds_floats(Type type);

}  // namespace kukri::builtins
