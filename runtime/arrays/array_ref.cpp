#include "runtime/arrays/array_ref.hpp"

#include "runtime/support/fail.hpp"

namespace kukri::rt {

void ArrayRef::validate() const {
  std::int64_t bytes = element.item_size();
  bool is_empty = false;
  for (const std::int64_t extent : shape) {
    if (extent < 0) fail(ErrorKind::Value, "an array cannot have the negative extent {}", extent);
    is_empty = is_empty || extent == 0;
    if (extent > 0 && __builtin_mul_overflow(bytes, extent, &bytes))
      fail(ErrorKind::Value, "the array is too large: its size in bytes does not fit 63 bits");
  }
  if (data == nullptr && !is_empty) fail(ErrorKind::Value, "it is an array with a null address");
}

Type ArrayRef::type() const {
  const std::size_t rank = shape.size();
  auto offsets = reinterpret_cast<std::uintptr_t>(data);
  bool is_empty = false;
  bool is_c = true;
  bool is_f = true;
  // Unsigned, since the extents of an empty array may multiply past any bound.
  std::uint64_t c_stride = element.item_size();
  std::uint64_t f_stride = c_stride;
  for (std::size_t axis = 0; axis < rank; ++axis) {
    is_empty = is_empty || shape[axis] == 0;
    if (strides.empty()) continue;
    const std::size_t mirror = rank - 1 - axis;
    is_f = is_f && (shape[axis] == 1 || static_cast<std::uint64_t>(strides[axis]) == f_stride);
    is_c = is_c && (shape[mirror] == 1 || static_cast<std::uint64_t>(strides[mirror]) == c_stride);
    f_stride *= shape[axis];
    c_stride *= shape[mirror];
    if (shape[axis] > 1) offsets |= strides[axis];
  }
  const Layout layout = is_c || is_empty ? Layout::C : is_f ? Layout::F : Layout::Any;
  const bool aligned = is_empty || (offsets & (element.alignment() - 1)) == 0;
  return Type::array(element, static_cast<int>(rank), layout, readonly, aligned);
}

ArrayView ArrayRef::view() const {
  return {data,
          element,
          {shape.begin(), shape.end()},
          strides.empty() ? contiguous_strides(shape, element.item_size(), Layout::C)
                          : std::vector(strides.begin(), strides.end()),
          readonly};
}

}  // namespace kukri::rt
