#include "compiler/ufunc/axes.hpp"

#include <numeric>

#include "runtime/support/fail.hpp"
#include "runtime/support/text.hpp"

namespace kukri::ufunc {

Axes first_axes(std::size_t rank) {
  Axes axes(rank);
  std::iota(axes.begin(), axes.end(), 0);
  return axes;
}

Axes axes_from(const values::Value& given, std::size_t rank) {
  const values::Sequence* const several = given.as<values::Sequence>();
  const values::Int count = rank;
  Axes axes;
  for (const values::Value& each : several != nullptr ? several->items : values::Values{given}) {
    const std::optional<values::Int> number = each.integer();
    if (!number) fail(ErrorKind::Type, "an axis must be an integer, not {}", each.describe());
    if (*number < -count || *number >= count) {
      fail(ErrorKind::Value, "the axis {} is out of bounds for an array of {}", each.describe(),
           count_of(rank, "dimension"));
    }
    const auto axis = static_cast<std::size_t>((*number + count) % count);
    if (std::ranges::count(axes, axis) > 0) fail(ErrorKind::Value, "the axis {} is given twice", axis);
    axes.push_back(axis);
  }
  return axes;
}

Axes ending_in(const Axes& last, std::size_t rank) {
  Axes order = first_axes(rank);
  std::erase_if(order, [&](std::size_t axis) { return std::ranges::count(last, axis) > 0; });
  order.insert(order.end(), last.begin(), last.end());
  return order;
}

rt::ArrayView moved_last(const rt::ArrayView& view, const Axes& axes) {
  rt::ArrayView moved{view.data, view.element, {}, {}, view.readonly};
  for (const std::size_t axis : ending_in(axes, view.shape.size())) {
    moved.shape.push_back(view.shape[axis]);
    moved.strides.push_back(view.strides[axis]);
  }
  return moved;
}

std::optional<rt::ArrayView> merged_last(rt::ArrayView view, std::size_t count) {
  const bool is_empty = view.size() == 0;
  std::int64_t extent = 1;
  std::int64_t stride = view.element.item_size();
  for (; count > 0; --count, view.shape.pop_back(), view.strides.pop_back()) {
    if (view.shape.back() == 1) continue;
    if (extent == 1) stride = view.strides.back();
    if (!is_empty && view.strides.back() != extent * stride) return std::nullopt;
    extent *= view.shape.back();
  }
  view.shape.push_back(extent);
  view.strides.push_back(stride);
  return view;
}

rt::ArrayView without_last(rt::ArrayView view, std::size_t count) {
  view.shape.resize(view.shape.size() - count);
  view.strides.resize(view.shape.size());
  return view;
}

}  // namespace kukri::ufunc
