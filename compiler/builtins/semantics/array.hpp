// Arrays inside a kernel: their parts, their elements' addresses, and their views.
#pragma once

#include "compiler/builtins/semantics/context.hpp"

namespace kukri::builtins {

/// An array value taken apart.
struct Array {
  Array() = default;
  explicit Array(const Val& value);

  Val val() const;
  Type element() const { return type.element(); }
  /// What its elements' addresses are known to be multiples of.
  int alignment() const { return type.aligned() ? element().alignment() : 1; }
  ir::ValueId size(ir::Builder& b) const;
  /// The strides, computed where the layout implies them.
  ir::ValueIds byte_strides(ir::Builder& b) const;
  /// The address at these i64 positions, one for each axis, which are in range. For the start of a view, `sliced` tells
  /// the axes along which it goes on.
  ir::ValueId address(ir::Builder& b, const ir::ValueIds& positions, const std::vector<bool>& sliced = {}) const;
  /// The element at an address inside this array.
  Val load(Context& c, ir::ValueId address) const;
  /// The same memory, as other elements in another shape. Only Layout::Any uses the strides.
  Array recast(Type element, Layout layout, ir::ValueIds shape, ir::ValueIds strides = {}) const;

  Type type;
  ir::ValueId data{};
  ir::ValueIds shape;
  ir::ValueIds strides;  ///< Only for Layout::Any.
};

/// A record stays where it is: its value is its address.
Val load_element(Context& c, Type element, ir::ValueId address, int alignment);
/// Converts, then stores.
void store_element(Context& c, Type element, ir::ValueId address, int alignment, const Val& value);
/// The same two, for an element whose parts are of one size and lie side by side.
Val load_parts(Context& c, Type element, ir::ValueId address, int alignment);
void store_parts(Context& c, Type element, ir::ValueId address, int alignment, const Val& value);
/// For an array or a record.
void require_writable(const Context& c, Type type);
/// Emits `body` inside loops over every position of this shape, in C order.
void for_each_position(Context& c, const ir::ValueIds& shape, const std::function<void(const ir::ValueIds&)>& body);

/// A tuple of these i64 values.
Val int64_tuple(const ir::ValueIds& values);

// slice_assignment.cpp

/// `view[...] = value`, for a scalar, nested tuples or any array, which broadcast and may overlap the view.
void assign_view(Context& c, const Array& view, const Val& value);
/// `view += value` and its like, in place, for a scalar or an array.
void update_view(Context& c, const Array& view, ast::BinaryOp op, const Val& value);

// indexing.cpp

/// What an index selects: one element, or a view.
struct Selection {
  Array view;  ///< For an element, only its type and data count.
  bool is_element = false;
};
Selection select_from(Context& c, const Val& array, const Val& index);
/// How many elements a slice such as `i - 1 : i + 2` has where no end cuts it short, if that is a constant.
std::optional<std::int64_t> window_length(const Context& c, const Val& slice);
[[noreturn]] void refuse_index(const Context& c, const Val& index);
/// The address of the one element that the index must select.
ir::ValueId element_address(Context& c, const Val& array, const Val& index);
/// The element, or for more than one axis the row, at an i64 position that is in range.
Val row_at(Context& c, const Val& array, ir::ValueId position);

}  // namespace kukri::builtins
