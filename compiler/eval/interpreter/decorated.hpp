// What functools and assignments add to an undecorated function: another name, or a memory of its results.
#pragma once

#include "compiler/eval/interpreter/interpreter.hpp"

namespace kukri::eval {

/// The variables around the function. Null unless the evaluator defined it, and for a snapshot.
Env closure_of(const Function& function);
/// Its `__name__`.
Value name_attribute(const Function& function);
void rename(Function& function, const Value& name);
/// What `run` gives, or for a function under `functools.cache`, the object that an equal call has given.
Value remembering(const Function& function, const CallArguments& arguments, const std::function<Value()>& run);
/// The objects that it remembers, as a Dict; None if it has no cache.
Value memory_of(const Function& function);

void add_function_decorators(NativeTable& table);

}  // namespace kukri::eval
