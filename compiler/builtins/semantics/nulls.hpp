// NA and nullable values: an operation on a null gives a null.
#pragma once

#include "compiler/builtins/library/table.hpp"
#include "runtime/types/row_types.hpp"

namespace kukri::builtins {

bool any_may_be_null(const Vals& values);
/// True for a value that cannot be null.
ir::ValueId is_valid(Context& c, const Val& value);
/// A nullable's value, which means nothing where it is null. Any other value is itself.
Val value_if_valid(const Val& value);
Val make_nullable(const Val& value, ir::ValueId valid);

/// Runs `operation` on the operands' values if none is null, and otherwise gives a null.
Val propagate_nulls(Context& c, const Vals& operands, const Emit& operation);
/// Whether the builtin with this path gives a null for a null argument. The others raise TypeError.
bool propagates_nulls(std::string_view path);
/// A comparison for its value, which may be null.
Val comparison_value(Context& c, ast::CompareOp op, const Val& left, const Val& right);

void add_null_entries(Table& table);

}  // namespace kukri::builtins
