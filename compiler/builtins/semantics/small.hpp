// Small arrays: arrays whose shape is known at compile time, held as their elements. Their types follow NumPy 2.
#pragma once

#include "compiler/builtins/library/table.hpp"
#include "compiler/builtins/semantics/array.hpp"

namespace kukri::builtins {

using Shape = std::vector<std::int64_t>;

/// A small array taken apart. With no axes it is one number.
struct Small {
  /// Refuses a shape that is past the limit. The items are converted to the element.
  static Small of(Context& c, Scalar element, Shape shape, const std::function<Val(const Shape& position)>& item);

  /// With no axes, the number.
  Val val() const;
  int rank() const { return static_cast<int>(shape.size()); }
  /// At a position in the shape that it is broadcast to.
  const Val& at(const Shape& position) const;
  Small as(Context& c, Scalar type) const;

  Scalar element = Scalar::Float64;
  Shape shape;
  Vals items;            ///< In C order.
  bool is_weak = false;  ///< It is one of Python's numbers, which takes the width of an array that it meets.
};

/// A small array, or what is one on some paths and a view on others.
bool is_small(Type type);
inline bool is_array_like(Type type) { return type.is(TypeKind::Array) || is_small(type); }
/// As in NumPy's messages: "(2, 3)".
std::string shape_text(const Shape& shape);
/// The number of elements. Refuses a shape that is past the limit.
std::int64_t small_size(const Context& c, const Shape& shape);
/// Of anything that small_of() takes, without reading it. An array's extents must be known at compile time.
Shape shape_of(Context& c, const Val& value);
/// A number, nested tuples, a small array, or the elements that an array holds now.
Small small_of(Context& c, const Val& value);
/// A read-only copy in local memory, for what takes only arrays in memory.
Array spilled(Context& c, const Small& small);
/// An axis that is known at compile time, counted from the first.
int axis_argument(Context& c, const Val& given, int rank);

/// Has an array's type and its parts agree on the extents that are known.
Val with_known_extents(Context& c, Val array);
/// Takes each window among an array's extents to be whole, and raises if it is not.
Val with_whole_windows(Context& c, Val array);
void require_whole_window(Context& c, ir::ValueId is_whole, std::int64_t length);
/// Raises unless the array has the extents that this type states.
void require_extents(Context& c, const Array& array, Type stated);

// small_operators.cpp
Shape broadcast_shape(const Context& c, std::span<const Small> operands);
/// The value in this shape, as NumPy's assignment broadcasts it.
Small broadcast_into(Context& c, const Val& value, const Shape& shape, Scalar element);
Scalar result_type(std::span<const Small> operands);
/// Calls `emit` on the elements at each position of the broadcast operands, which have been promoted.
Val map_elements(Context& c, const Vals& operands, const Emit& emit);
std::optional<Val> array_unary(Context& c, ast::UnaryOp op, const Val& operand);
std::optional<Val> array_binary(Context& c, ast::BinaryOp op, const Val& left, const Val& right);
/// Absent unless one operand is an array, and the other one or numbers.
std::optional<Val> compare_arrays(Context& c, ast::CompareOp op, const Val& left, const Val& right);
/// What `small += value` and its like leave in it.
Val updated_small(Context& c, const Val& small, ast::BinaryOp op, const Val& value);

}  // namespace kukri::builtins
