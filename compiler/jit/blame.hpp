// Reports what goes wrong in generated code against the function that the code was generated for.
#pragma once

#include "compiler/check/check.hpp"

namespace kukri::jit {

/// The function that a generated kernel applies, which it knows as `f`. Any other function is its own subject.
std::shared_ptr<values::Function> subject_of(const std::shared_ptr<values::Function>& function);

/// As check::check(), but no error, warning or exception of the result is placed in generated code.
check::Checked check_for_user(const check::Request& request);

}  // namespace kukri::jit
