// What the evaluator's NumPy is made of. Elements are numbered in C order, whatever the layout.
#pragma once

#include "compiler/eval/library.hpp"
#include "compiler/eval/operators.hpp"

namespace kukri::eval {

using Shape = std::vector<std::int64_t>;

// arrays.cpp
/// From an integer or a sequence of them.
Shape shape_from(const Value& value);
Value shape_tuple(const Shape& shape);
Type require_dtype(const Value& value);
Scalar require_scalar(Type type);
/// The dtype that NumPy gives a number.
Scalar natural_type(const Value& value);
/// A possibly negative axis, counted from the front.
std::size_t axis_from(const Value& value, std::size_t rank);

/// The elements of an array in host memory.
const rt::ArrayView& host_view(const Value& array);
std::byte* element_address(const rt::ArrayView& view, std::int64_t index);
Number element_at(const rt::ArrayView& view, std::int64_t index);
/// The layout that NumPy's `order="K"` keeps.
Layout kept_layout(const rt::ArrayView& view);
/// The number in an array of no dimensions; any other value itself.
Value unwrapped(const Value& value);

Value zeroed(Type element, Shape shape, Layout layout = Layout::C);
/// An array whose elements are computed when they are first needed, so `at` must own all that it reads.
Value generated(Type element, Shape shape, Layout layout, std::function<Number(std::int64_t)> at);
/// Likewise, but at once.
Value computed(Type element, Shape shape, const std::function<Number(std::int64_t)>& at, Layout layout = Layout::C);
/// A new array of copies of the elements that `address` picks.
Value gathered(Type element, Shape shape, const std::function<const std::byte*(std::int64_t)>& address);
/// `np.array`.
Value array_from(const Value& source, const std::optional<Type>& dtype, Layout layout);
/// `np.asarray`.
Value as_array(const Value& value);
/// Applies a function of numbers to operands that broadcast. It is given Python's numbers as they are.
Value elementwise(Values operands, const std::function<Value(const Values&)>& function);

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

// numpy_numbers.cpp
/// The type that two operands are brought to, at least one of them NumPy's.
Scalar numpy_type(const Value& a, const Value& b);
std::optional<Value> numpy_binary(ast::BinaryOp op, const Value& a, const Value& b);
Value numpy_unary(ast::UnaryOp op, Number operand);
void add_ufuncs(NativeTable& table);

}  // namespace kukri::eval
