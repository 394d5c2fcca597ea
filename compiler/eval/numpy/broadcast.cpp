#include "compiler/eval/numpy/broadcast.hpp"

#include "runtime/support/fail.hpp"
#include "runtime/support/text.hpp"

namespace kukri::eval {

std::vector<std::int64_t> broadcast_shapes(std::span<const std::int64_t> a, std::span<const std::int64_t> b) {
  const auto extent = [](std::span<const std::int64_t> shape, std::size_t from_end) {
    return from_end <= shape.size() ? shape[shape.size() - from_end] : 1;
  };
  std::vector<std::int64_t> shape;
  for (std::size_t from_end = std::max(a.size(), b.size()); from_end > 0; --from_end) {
    const std::int64_t x = extent(a, from_end);
    const std::int64_t y = extent(b, from_end);
    if (x != y && x != 1 && y != 1) {
      fail(ErrorKind::Value, "operands could not be broadcast together with shapes {} and {}", shape_text(a),
           shape_text(b));
    }
    shape.push_back(x == 1 ? y : x);
  }
  return shape;
}

rt::ArrayView broadcast_to(const rt::ArrayView& view, std::span<const std::int64_t> shape) {
  if (std::ranges::equal(view.shape, shape)) return view;
  if (!std::ranges::equal(broadcast_shapes(view.shape, shape), shape))
    fail(ErrorKind::Value, "the shape {} could not be broadcast to {}", shape_text(view.shape), shape_text(shape));
  rt::ArrayView stretched = view;
  stretched.shape.assign(shape.begin(), shape.end());
  const std::size_t added = shape.size() - view.shape.size();
  stretched.strides.insert(stretched.strides.begin(), added, 0);
  for (std::size_t axis = 0; axis < view.shape.size(); ++axis) {
    if (view.shape[axis] != shape[added + axis]) stretched.strides[added + axis] = 0;
  }
  return stretched;
}

std::string shape_text(std::span<const std::int64_t> shape) {
  const auto show = [](std::int64_t extent) { return std::to_string(extent); };
  return "(" + join(shape, ", ", show) + (shape.size() == 1 ? ",)" : ")");
}

}  // namespace kukri::eval
