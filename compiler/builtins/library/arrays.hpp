// The entries for arrays, which are spread over a few files.
#pragma once

#include "compiler/builtins/library/table.hpp"
#include "compiler/builtins/semantics/array.hpp"

namespace kukri::builtins {

/// The argument as an array, which it must be.
Array array_argument(Context& c, const Val& value);
/// The i64 values of integers that are given one by one or in one tuple.
ir::ValueIds integer_arguments(Context& c, Vals values);
/// Adds `np.name(a, ...)` and the method `a.name(...)`.
void add_function_and_method(Table& table, const std::string& name, const std::string& parameters,
                             const std::string& doc, const Emit& emit);

void add_iterator_entries(Table& table);
void add_view_entries(Table& table);
void add_reduction_entries(Table& table);

}  // namespace kukri::builtins
