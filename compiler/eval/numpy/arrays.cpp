#include "compiler/eval/numpy/arrays.hpp"

#include <cstring>

#include "compiler/eval/interpreter/budget.hpp"
#include "compiler/eval/numpy/elements.hpp"
#include "compiler/eval/numpy/lanes.hpp"
#include "compiler/eval/python/data_operations.hpp"
#include "compiler/types/merge.hpp"

namespace kukri::eval {
namespace {

/// Collects the numbers and arrays in nested sequences, and checks that together they have a shape.
void flatten(const Value& value, std::size_t depth, Shape& shape, Values& leaves) {
  require_known(value);
  spend(1);
  const Sequence* const sequence = value.as<Sequence>();
  const Shape extents = sequence != nullptr ? Shape{std::ssize(sequence->items)}
                        : value.is<Array>() ? value.as<Array>()->description().shape
                                            : Shape();
  if (depth == shape.size() && leaves.empty() && depth < rt::kMaxRank)
    shape.insert(shape.end(), extents.begin(), extents.end());
  const std::size_t end = depth + extents.size();
  if (end > shape.size() || (sequence == nullptr && end != shape.size()) ||
      !std::ranges::equal(extents, std::span(shape).subspan(depth, extents.size()))) {
    give_up("an array's rows must all have one length");
  }
  if (sequence == nullptr) return leaves.push_back(value);
  for (const Value& item : sequence->items) flatten(item, depth + 1, shape, leaves);
}

}  // namespace

Shape shape_from(const Value& value) {
  Shape shape;
  for (const Value& extent : value.is<Sequence>() || value.is<Array>() ? items_of(value) : Values{value})
    shape.push_back(require_int64(extent));
  return shape;
}

Value shape_tuple(const Shape& shape) {
  Values extents;
  for (const std::int64_t extent : shape) extents.emplace_back(Int{extent});
  return make<Tuple>(std::move(extents));
}

Scalar require_scalar(Type type) {
  if (!type.is_number()) give_up("the evaluator cannot compute with an array of {}", type.str());
  return type.scalar();
}

Scalar natural_type(const Value& value) {
  require_known(value);
  if (value.is<Array>()) return require_scalar(value.as<Array>()->description().element);
  const std::optional<Number> number = value.number();
  if (!number) give_up("an array cannot hold {}", value.describe());
  return number->type;
}

std::size_t axis_from(const Value& value, std::size_t rank) {
  const std::int64_t axis = require_int64(value);
  const auto count = static_cast<std::int64_t>(rank);
  if (axis < -count || axis >= count) give_up("an array of {} dimensions has no axis {}", rank, axis);
  return axis < 0 ? axis + count : axis;
}

const rt::ArrayView& host_view(const Value& array) {
  require_known(array);
  if (array.as<Array>()->on_device()) give_up("the evaluator cannot read an array that is on a device");
  return array.as<Array>()->view();
}

rt::ArrayView reversed_axes(rt::ArrayView view) {
  std::ranges::reverse(view.shape);
  std::ranges::reverse(view.strides);
  return view;
}

Layout kept_layout(const rt::ArrayView& view) {
  return view.is_contiguous(Layout::F) && !view.is_contiguous(Layout::C) ? Layout::F : Layout::C;
}

Layout layout_of(const Value& source) {
  return source.is<Array>() ? kept_layout(source.as<Array>()->description()) : Layout::C;
}

Value unwrapped(const Value& value) {
  const Array* const array = value.as<Array>();
  return array != nullptr && array->description().shape.empty() ? value_at(value, host_view(value)) : value;
}

Value zeroed(Type element, Shape shape, Layout layout) {
  weigh(300);
  return make<Array>(element, std::move(shape), layout, weigh_fresh_memory);
}

void spend_on(const rt::ArrayView& view) {
  // A record or a string counts as the widest numbers that would fill it.
  spend_on_elements(std::max<std::int64_t>(view.size(), view.bytes() / byte_size(Scalar::Complex128)));
  if (view.element.item_size() > byte_size(Scalar::Float64)) weigh(view.bytes());
}

void copy_into(const rt::ArrayView& to, const rt::ArrayView& from) {
  if (to.shape == from.shape && kept_layout(to) == Layout::F) return copy_into(reversed_axes(to), reversed_axes(from));
  if (to.element != from.element) {
    return with_lane(require_scalar(from.element), [&]<class Lane>(Lane) {
      Reader<Lane> reader(from);
      write_elements(to, [&] { return reader.next(); });
    });
  }
  spend_on(to);
  if (to.is_contiguous(Layout::C) && from.is_contiguous(Layout::C)) return rt::copy_elements(to, from);
  weigh(15 * to.size());
  Walk target(to);
  Walk source(from);
  const std::int64_t bytes = to.element.item_size();
  for (std::int64_t left = to.size(); left > 0; --left) std::memcpy(target.next(), source.next(), bytes);
}

Value array_from(const Value& source, const std::optional<Type>& dtype, Layout layout) {
  if (const std::optional<Value> made = data_array(source, dtype, layout)) return *made;
  if (source.is<Array>()) {
    const rt::ArrayView& from = host_view(source);
    Value copy = zeroed(dtype.value_or(from.element), from.shape, layout);
    copy_into(host_view(copy), from);
    return copy;
  }
  Shape shape;
  Values leaves;
  flatten(source, 0, shape, leaves);
  Scalar natural = leaves.empty() ? Scalar::Float64 : Scalar::Bool;
  for (const Value& leaf : dtype ? Values() : leaves) natural = promote(natural, natural_type(leaf));
  const Scalar scalar = require_scalar(dtype.value_or(natural));
  const Value array = zeroed(scalar, shape);
  std::byte* next = host_view(array).data;
  for (const Value& leaf : leaves) {
    if (leaf.is<Array>()) {
      const rt::ArrayView part = rt::ArrayView::contiguous(next, scalar, host_view(leaf).shape);
      copy_into(part, host_view(leaf));
      next += part.bytes();
    } else {
      cast_number(leaf, scalar).store(next);
      next += byte_size(scalar);
    }
  }
  return layout == Layout::C ? array : array_from(array, std::nullopt, layout);
}

Value as_array(const Value& value) {
  require_known(value);
  return value.is<Array>() ? value : array_from(value, std::nullopt, Layout::C);
}

void weigh_fresh_memory(const rt::ArrayView& view) {
  // Up to this size `calloc` may clear memory that it had before. Past it, pages come when they are touched.
  constexpr std::int64_t kMostCleared = 32 << 20;
  weigh(std::min(view.bytes(), kMostCleared));
}

}  // namespace kukri::eval
