// Python's operators, attributes and subscripts on a kernel's values, with Numba's result types.
// Each dispatches to a hook of the operand's family; see families/family.hpp.
#pragma once

#include "compiler/builtins/semantics/convert.hpp"

namespace kukri::builtins {

// arithmetic.cpp
Val binary(Context& c, ast::BinaryOp op, const Val& left, const Val& right);
Val unary(Context& c, ast::UnaryOp op, const Val& operand);
[[noreturn]] void refuse_operands(const Context& c, std::string_view symbol, Type left, Type right);

// compare.cpp
ir::ValueId compare(Context& c, ast::CompareOp op, const Val& left, const Val& right);
/// What a comparison gives where that need not be a bool: for arrays, and for objects that have the method.
std::optional<Val> rich_comparison(Context& c, ast::CompareOp op, const Val& left, const Val& right);
/// `left is right`.
ir::ValueId identical(Context& c, const Val& left, const Val& right);
inline bool is_equality(ast::CompareOp op) { return op == ast::CompareOp::Eq || op == ast::CompareOp::NotEq; }

// attributes.cpp
Val get_attribute(Context& c, const Val& object, Name name);
void set_attribute(Context& c, const Val& object, Name name, const Val& value);

// subscripts.cpp
Val get_item(Context& c, const Val& container, const Val& index);
void set_item(Context& c, const Val& container, const Val& index, const Val& value);

// families/numbers.cpp
/// The type in which two numbers are added: 64 bits for integers, or the narrowest float that is safe for both.
Scalar arithmetic_type(Scalar a, Scalar b);

// families/tuples.cpp
/// The type that a tuple's members all convert to for a run-time index: their own, or a choice among functions.
std::optional<Type> common_member_type(Type tuple);
/// A member by an i64 position that is known to be in range.
Val tuple_member_at(Context& c, const Val& tuple, ir::ValueId position);

}  // namespace kukri::builtins
