// What the class of a kernel's value is, for `isinstance`, class patterns and comparing `type(x)`.
#pragma once

#include "compiler/builtins/semantics/context.hpp"

namespace kukri::builtins {

/// Whether the value is an instance of this class, or of one in this tuple of them.
ir::ValueId is_instance(Context& c, const Val& value, const values::Value& classes);
/// For a value that is one of several objects, where that test has this answer: one of those that give it.
Val narrowed(Context& c, const Val& value, const values::Value& classes, bool answer);
/// Whether Python's `type()` of a value of this type is `python_class`.
bool has_class(const Context& c, Type type, const values::Value& python_class);
/// Whether this path names a class that `is_instance` knows, such as "numpy.integer".
bool is_testable_class(std::string_view path);

}  // namespace kukri::builtins
