// The entries for arrays, which are spread over a few files.
#pragma once

#include "compiler/builtins/library/table.hpp"
#include "compiler/builtins/semantics/small.hpp"

namespace kukri::builtins {

/// The argument as an array in memory. A small array is copied there, and can only be read.
Array array_argument(Context& c, const Val& value);
/// The i64 values of integers that are given one by one or in one tuple.
ir::ValueIds integer_arguments(Context& c, Vals values);
/// Adds `np.name(a, ...)` and the method `a.name(...)`.
void add_function_and_method(Table& table, const std::string& name, const std::string& parameters,
                             const std::string& doc, const Emit& emit);

void add_iterator_entries(Table& table);
void add_view_entries(Table& table);
void add_reduction_entries(Table& table);
void add_new_array_entries(Table& table);
/// After the entries for arrays in memory, since it gives some of those their form for a small array.
void add_rearranging_entries(Table& table);
void add_linear_algebra_entries(Table& table);

/// Applies `reduce` to the elements along an axis, or along all if that is None. It may give one number, or as many as
/// it is given.
Small along_axis(Context& c, const Small& array, const Val& axis, const std::function<Vals(const Vals&)>& reduce);

}  // namespace kukri::builtins
