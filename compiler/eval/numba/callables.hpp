// Lets a builtin such as `max` stand where a ufunc, a reduction or a row function wants a function of the user's.
#pragma once

#include "compiler/eval/model.hpp"

namespace kukri::eval {

/// A function itself. For a builtin, a type or a ufunc, a function that passes it `count` arguments, or any number if
/// that is absent. Null for anything else.
std::shared_ptr<values::Function> as_function(const Value& callable, std::optional<std::size_t> count = std::nullopt);

/// How many operands a builtin, a type or a ufunc has where no signature says so.
std::size_t usual_operand_count(const Value& callable);

}  // namespace kukri::eval
