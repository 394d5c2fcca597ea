// Python's operators on compile-time values. Each throws Unknown for what it cannot compute exactly.
#pragma once

#include "compiler/eval/interpreter/unknown.hpp"
#include "compiler/syntax/ast.hpp"

namespace kukri::eval {

Value literal(const ast::Constant& constant);

// arithmetic.cpp
Value binary(ast::BinaryOp op, const Value& left, const Value& right);
Value unary(ast::UnaryOp op, const Value& operand);
bool compare(ast::CompareOp op, const Value& left, const Value& right);
/// As `compare`, but element by element for an array.
Value compare_values(ast::CompareOp op, const Value& left, const Value& right);
/// As a container compares its items, which is first by identity.
bool same_item(const Value& a, const Value& b);
/// As a dict compares its keys.
bool same_key(const Value& a, const Value& b);
/// As an enum finds its aliases.
bool same_enum_value(const Value& a, const Value& b);
bool truth(const Value& value);
double require_real(const Value& value);
/// As `np.<type>(value)`.
Number cast_number(const Value& value, Scalar type);

// containers.cpp
/// The place that a possibly negative index means.
std::int64_t position(const Value& index, std::int64_t length);
struct Selection {
  std::int64_t start, step, count;
};
Selection select(const Slice& slice, std::int64_t length);
/// One for each axis that a subscript names.
Values indices_of(const Value& index);
Values items_of(const Value& iterable);
Value make_set(const Values& items);
/// Whether a dict, a set, or a tuple that stands for one, has the key.
bool has_key(const Value& container, const Value& key);
Value subscript(const Value& container, const Value& index);
void store(const Value& container, const Value& index, const Value& value);
/// Gives up unless a sequence of this many values is within the memory budget.
void require_room(Int count);

}  // namespace kukri::eval
