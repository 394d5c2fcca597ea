// Declaring device functions that are written in another language.
#pragma once

#include "compiler/eval/python/library.hpp"
#include "compiler/values/foreign.hpp"

namespace kukri::eval {

/// The value of `link=`: None, a path, a Linked, or a sequence of them.
Links links_of(const Value& value);

/// `cuda.declare_device`, `cuda.CUSource` and their kin.
void add_foreign_functions(NativeTable& table);

/// A signature object, its text, a type, or a tuple of types.
Signature signature_of(const Value& value);

}  // namespace kukri::eval
