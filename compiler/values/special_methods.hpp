// The methods through which a class changes what Python's operations do with its instances.
#pragma once

#include "compiler/syntax/ast.hpp"

namespace kukri::values {

/// All that concern an operation of the kernel language.
const std::vector<std::string>& special_methods();
/// Those that an operator asks of its left operand, in place or not, and of its right one.
std::vector<std::string> left_methods(ast::BinaryOp op);
std::vector<std::string> right_methods(ast::BinaryOp op);
std::string unary_method(ast::UnaryOp op);
/// The one that a comparison asks of its left operand.
std::string comparing_method(ast::CompareOp op);
/// Those that a comparison may ask of either operand.
std::vector<std::string> comparing_methods(ast::CompareOp op);

}  // namespace kukri::values
