#include "runtime/arrays/array_view.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <tuple>

#include "runtime/arrays/array_ref.hpp"
#include "runtime/support/fail.hpp"

namespace kukri::rt {
namespace {

/// The slowest first. An axis that is broadcast counts as slow, and of two that tie the earlier does.
std::vector<std::size_t> axes_by_stride(std::span<const std::int64_t> strides) {
  std::vector<std::size_t> axes(strides.size());
  std::iota(axes.begin(), axes.end(), 0);
  std::ranges::sort(axes, {},
                    [&](std::size_t axis) { return std::tuple(strides[axis] != 0, -std::abs(strides[axis]), axis); });
  return axes;
}

/// One axis of a copy.
struct Run {
  std::int64_t count, to_stride, from_stride;
};

/// `Bytes` is a constant for the usual sizes, so that each element is one move.
template <class Bytes>
void copy_run(std::byte* to, const std::byte* from, Run run, Bytes bytes) {
  for (std::int64_t i = 0; i < run.count; ++i) std::memcpy(to + i * run.to_stride, from + i * run.from_stride, bytes);
}

void copy_runs(std::byte* to, const std::byte* from, std::span<const Run> runs, std::int64_t bytes) {
  const Run run = runs.front();
  if (runs.size() > 1) {
    for (std::int64_t i = 0; i < run.count; ++i)
      copy_runs(to + i * run.to_stride, from + i * run.from_stride, runs.subspan(1), bytes);
    return;
  }
  switch (bytes) {
    case 1: return copy_run(to, from, run, std::integral_constant<std::size_t, 1>());
    case 2: return copy_run(to, from, run, std::integral_constant<std::size_t, 2>());
    case 4: return copy_run(to, from, run, std::integral_constant<std::size_t, 4>());
    case 8: return copy_run(to, from, run, std::integral_constant<std::size_t, 8>());
    default: return copy_run(to, from, run, bytes);
  }
}

}  // namespace

std::vector<std::int64_t> contiguous_strides(std::span<const std::int64_t> shape, std::int64_t item_size,
                                             Layout layout) {
  std::vector<std::int64_t> strides(shape.size());
  for (std::size_t i = 0; i < shape.size(); ++i) {
    const std::size_t axis = layout == Layout::F ? i : shape.size() - 1 - i;
    if (shape[axis] < 0) fail(ErrorKind::Value, "an array cannot have the negative extent {}", shape[axis]);
    strides[axis] = item_size;
    if (__builtin_mul_overflow(item_size, std::max<std::int64_t>(shape[axis], 1), &item_size)) {
      fail(ErrorKind::Value, "the array is too large: its size in bytes does not fit 63 bits");
    }
  }
  return strides;
}

std::vector<std::int64_t> packed_strides(std::span<const std::int64_t> shape, std::span<const std::int64_t> like,
                                         std::int64_t item_size) {
  if (like.size() != shape.size())
    fail(ErrorKind::Value, "an array of {} dimensions cannot have {} strides", shape.size(), like.size());
  const std::vector<std::size_t> axes = axes_by_stride(like);
  std::vector<std::int64_t> extents;
  extents.reserve(axes.size());
  for (const std::size_t axis : axes) extents.push_back(shape[axis]);
  const std::vector<std::int64_t> sorted = contiguous_strides(extents, item_size, Layout::C);
  std::vector<std::int64_t> strides(axes.size());
  for (std::size_t i = 0; i < axes.size(); ++i) strides[axes[i]] = sorted[i];
  return strides;
}

ArrayView ArrayView::contiguous(void* data, Type element, std::vector<std::int64_t> shape, Layout layout) {
  if (shape.size() > kMaxRank) fail(ErrorKind::Value, "an array can have at most {} dimensions", kMaxRank);
  std::vector<std::int64_t> strides = contiguous_strides(shape, element.item_size(), layout);
  return {static_cast<std::byte*>(data), element, std::move(shape), std::move(strides)};
}

std::int64_t ArrayView::size() const {
  std::int64_t count = 1;
  for (const std::int64_t extent : shape) count *= extent;
  return count;
}

bool ArrayView::is_contiguous(Layout order) const {
  if (size() == 0) return true;
  std::int64_t expected = element.item_size();
  for (std::size_t i = 0; i < shape.size(); ++i) {
    const std::size_t axis = order == Layout::F ? i : shape.size() - 1 - i;
    if (shape[axis] != 1 && strides[axis] != expected) return false;
    expected *= shape[axis];
  }
  return true;
}

Type ArrayView::type() const { return ArrayRef::to(*this).type(); }

ByteRange ArrayView::footprint() const {
  if (size() == 0) return {data, data};
  ByteRange range{data, data + element.item_size()};
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    (strides[axis] < 0 ? range.begin : range.end) += (shape[axis] - 1) * strides[axis];
  }
  return range;
}

void copy_elements(const ArrayView& to, const ArrayView& from) {
  if (to.size() == 0) return;
  for (const Layout order : {Layout::C, Layout::F}) {
    if (to.is_contiguous(order) && from.is_contiguous(order)) {
      std::memmove(to.data, from.data, to.bytes());
      return;
    }
  }
  std::vector<Run> runs;
  for (const std::size_t axis : axes_by_stride(to.strides)) {
    if (to.shape[axis] != 1) runs.push_back({to.shape[axis], to.strides[axis], from.strides[axis]});
  }
  std::int64_t bytes = to.element.item_size();
  while (runs.size() > 1 && runs.back().to_stride == bytes && runs.back().from_stride == bytes) {
    bytes *= runs.back().count;
    runs.pop_back();
  }
  copy_runs(to.data, from.data, runs, bytes);
}

}  // namespace kukri::rt
