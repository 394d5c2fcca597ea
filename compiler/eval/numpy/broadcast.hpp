// NumPy's broadcasting. Both functions throw Error for shapes that do not fit.
#pragma once

#include "runtime/arrays/array_view.hpp"

namespace kukri::eval {

std::vector<std::int64_t> broadcast_shapes(std::span<const std::int64_t> a, std::span<const std::int64_t> b);
/// The same memory under a larger shape, with a stride of zero along each stretched axis.
rt::ArrayView broadcast_to(const rt::ArrayView& view, std::span<const std::int64_t> shape);

/// "(3,)", "(2, 4)".
std::string shape_text(std::span<const std::int64_t> shape);

}  // namespace kukri::eval
