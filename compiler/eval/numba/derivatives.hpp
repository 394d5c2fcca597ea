// kukri.grad, vjp and custom_vjp outside a kernel. Each gives a generated function, whose body calls a builtin.
#pragma once

#include "compiler/eval/python/library.hpp"

namespace kukri::eval {

void add_derivative_functions(NativeTable& table);

/// Its `defvjp`, if custom_vjp has made it.
std::optional<Value> rule_setter(const Value& function);

}  // namespace kukri::eval
