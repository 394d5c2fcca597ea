// Reads an `axis=`, and rearranges an array's axes without moving its elements.
#pragma once

#include "compiler/values/value.hpp"

namespace kukri::ufunc {

using Axes = std::vector<std::size_t>;

/// Every axis below `rank`.
Axes first_axes(std::size_t rank);
/// From an integer or a sequence of distinct ones, each of which may count from the end. Throws Error.
Axes axes_from(const values::Value& given, std::size_t rank);
/// The other axes below `rank`, and then these.
Axes ending_in(const Axes& last, std::size_t rank);

/// The same elements, with these axes last and in this order.
rt::ArrayView moved_last(const rt::ArrayView& view, const Axes& axes);
/// The same elements, with the last `count` axes as one. Absent if they are not evenly spaced in C order.
std::optional<rt::ArrayView> merged_last(rt::ArrayView view, std::size_t count);
/// The elements at position 0 of the last `count` axes.
rt::ArrayView without_last(rt::ArrayView view, std::size_t count);

}  // namespace kukri::ufunc
