// datetime64 and timedelta64 in a kernel, by NumPy's rules: operands meet in the finer unit, and NaT spreads.
#pragma once

#include "compiler/builtins/semantics/context.hpp"

namespace kukri::builtins {

/// Between two types for which time_converts holds. A coarser unit rounds down.
Val convert_time(Context& c, const Val& time, Type to);
ir::ValueId is_not_a_time(Context& c, const Val& time);

/// Absent where the operator does not suit the operands, one of which is a time.
std::optional<Val> time_operation(Context& c, ast::BinaryOp op, const Val& left, const Val& right);
/// Likewise. `op` is Eq, Lt or LtE.
std::optional<ir::ValueId> compare_times(Context& c, ast::CompareOp op, const Val& left, const Val& right);
/// `-x` and `abs(x)` for a timedelta.
Val negate_time(Context& c, const Val& time);
Val absolute_time(Context& c, const Val& time);
/// `min` or `max` of values of which the first is a time.
Val extreme_time(Context& c, const Vals& values, bool least);

}  // namespace kukri::builtins
