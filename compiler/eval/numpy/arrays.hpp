// What the evaluator's NumPy is made of. Elements are numbered in C order, whatever the layout.
#pragma once

#include "compiler/eval/python/library.hpp"
#include "compiler/eval/python/operators.hpp"

namespace kukri::eval {

using Shape = std::vector<std::int64_t>;

// arrays.cpp
/// From an integer or a sequence of them.
Shape shape_from(const Value& value);
Value shape_tuple(const Shape& shape);
Scalar require_scalar(Type type);
/// An array's dtype, or the one that NumPy gives a number.
Scalar natural_type(const Value& value);
/// A possibly negative axis, counted from the front.
std::size_t axis_from(const Value& value, std::size_t rank);

/// The elements of an array in host memory.
const rt::ArrayView& host_view(const Value& array);
/// The same memory with its axes in the opposite order.
rt::ArrayView reversed_axes(rt::ArrayView view);
/// The layout that NumPy's `order="K"` keeps.
Layout kept_layout(const rt::ArrayView& view);
/// Likewise for what may be no array.
Layout layout_of(const Value& source);
/// Whether it is an array of at least one dimension.
inline bool has_rows(const Value& value) {
  return value.is<Array>() && !value.as<Array>()->description().shape.empty();
}
/// The number in an array of no dimensions; any other value itself.
Value unwrapped(const Value& value);

Value zeroed(Type element, Shape shape, Layout layout = Layout::C);
/// Counts the work of going through an array's elements.
void spend_on(const rt::ArrayView& view);
/// Between equally many elements that do not overlap. Numbers are converted; any other dtype must be the same.
void copy_into(const rt::ArrayView& to, const rt::ArrayView& from);
/// `np.array`.
Value array_from(const Value& source, const std::optional<Type>& dtype, Layout layout);
/// `np.asarray`.
Value as_array(const Value& value);

// layouts.cpp
/// Whether NumPy may have laid the array, or the one that it views, out otherwise.
bool has_guessed_layout(const Value& array);
/// Marks a new array that was made of these operands, unless its layout is certainly NumPy's. Returns it.
Value with_layout_noted(std::string_view function, const CallArguments& operands, Value result);

// array_indexing.cpp
Value array_subscript(const Value& array, const Value& index);
void array_store(const Value& array, const Value& index, const Value& value);

// array_shapes.cpp
Value reshaped(const Value& array, Shape shape);
Value transposed(const Value& array);
void add_shape_functions(NativeTable& table);

// array_reductions.cpp
Value matrix_product(const Value& left, const Value& right);
void add_reductions(NativeTable& table);
void add_vector_functions(NativeTable& table);

// numpy_numbers.cpp
inline bool is_numpys(const Value& value) { return value.is<Number>() || value.is<Array>(); }
/// The type that two operands are brought to.
Scalar numpy_type(const Value& a, const Value& b);
/// Likewise for any number of them, of which at least one is NumPy's.
Scalar numpy_type(Values operands);
// Of these functions' operands, at least one is NumPy's.
std::optional<Value> numpy_binary(ast::BinaryOp op, const Value& left, const Value& right);
Value numpy_unary(ast::UnaryOp op, const Value& given);
Value numpy_compare(ast::CompareOp op, const Value& left, const Value& right);
void add_ufuncs(NativeTable& table);

/// Charges the budget for the memory that an array has just been given.
void weigh_fresh_memory(const rt::ArrayView& view);

}  // namespace kukri::eval
