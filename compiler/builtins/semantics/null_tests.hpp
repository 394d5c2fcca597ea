// Tests for a null in a row function. Each library has a null of its own: None, NaN, NaT or NA. A function that was
// written for any of them has to find the nulls of a column.
#pragma once

#include "compiler/builtins/semantics/context.hpp"

namespace kukri::builtins {

/// Each gives nothing outside a row function, or if what it is given is no such test.

/// `x is None`, `x == None`, `x is math.nan`, `x != x`, `x in (None, "")`, `NA in (x, y)` and their negations.
std::optional<ir::ValueId> compare_for_null(Context& c, ast::CompareOp op, const Val& left, const Val& right);
/// `math.isnan(x)`, `np.where(test, 0, x)` and the like, for the builtin with this path.
std::optional<Val> classify_null(Context& c, const std::string& path, const Vals& arguments);

}  // namespace kukri::builtins
