// Where a uint64 meets a signed integer, neither type holds both: a hash has its top bit set, and `n - 1` may be -1.
// The result is an int65, whose sign is a flag beside its 64 bits. A flag that nothing reads costs nothing.
#pragma once

#include "compiler/builtins/semantics/context.hpp"

namespace kukri::builtins {

/// Any integer or bool, exactly. A float is truncated.
Val to_int65(Context& c, const Val& number);
/// The same, but a uint64 that is a difference of narrower integers has its sign back.
Val int65_operand(Context& c, const Val& number);
/// Any integer or bool as the nearest int64, for a position or a count, where one past that range acts as its end does.
ir::ValueId clamped_to_int64(Context& c, const Val& integer);
/// An item of `range` or a count of `enumerate`: the int65 that lies this uint64 above `start`, or below it.
Val count_from(Context& c, const Val& start, ir::ValueId distance, ir::ValueId is_backward);
/// An int65's absolute value, as a uint64.
Val magnitude_of(Context& c, const Val& value);
/// An inferred result on its way to an array of `element`. An int65 that an int64 cannot hold raises OverflowError.
Val checked_result(Context& c, const Val& value, Type element);
/// An int65 converted to a float type.
ir::ValueId int65_to_float(Context& c, const Val& value, Scalar to);

/// Whether an operator on these numbers works in int65.
bool needs_int65(ast::BinaryOp op, Type left, Type right);
/// Absent for an operator that gives no integer. A result past 64 bits wraps, and keeps its sign.
std::optional<Val> int65_operation(Context& c, ast::BinaryOp op, const Val& left, const Val& right);
Val int65_unary(Context& c, ast::UnaryOp op, const Val& value);
/// `op` is Eq, Lt or LtE, and the operands are any integers.
ir::ValueId compare_int65(Context& c, ast::CompareOp op, const Val& left, const Val& right);

/// Whether an int65's flag is false on every path through a finished function.
bool is_never_negative(const ir::Function& function, ir::ValueId flag);
/// The type with each int65 in it replaced, for what leaves the kernel. `replacement` is given the position of that
/// int65's flag among the type's parts.
Type without_int65(Type type, const std::function<Scalar(std::size_t flag)>& replacement, std::size_t first_part = 0);

}  // namespace kukri::builtins
