// A function with declared signatures keeps what its free names held when it was decorated.
#pragma once

#include "compiler/eval/model.hpp"

namespace kukri::eval {

/// An equal value that no later change to this one's lists, dicts or host arrays reaches.
Value detached(const Value& value);

// decorators.cpp
/// The scope in which the function's plain Python reads its names.
std::shared_ptr<Scope> live_scope_of(const Function& function);

}  // namespace kukri::eval
