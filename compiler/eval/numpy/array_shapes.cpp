// NumPy's functions that rearrange elements without computing with them.
#include "compiler/eval/model.hpp"
#include "compiler/eval/numpy/arrays.hpp"
#include "compiler/eval/numpy/broadcast.hpp"
#include "compiler/eval/numpy/elements.hpp"
#include "compiler/eval/python/arithmetic.hpp"

namespace kukri::eval {
namespace {

using Args = const CallArguments&;

Value first_array(Args a) { return as_array(a.require(0)); }
const Shape& shape_of(const Value& array) { return array.as<Array>()->description().shape; }
Value flat(const Value& array) { return reshaped(array, {-1}); }

/// `count` places along an axis, from `start`.
rt::ArrayView part_of(rt::ArrayView view, std::size_t axis, std::int64_t start, std::int64_t count) {
  weigh(200);
  if (count > 0 && view.size() > 0) view.data += start * view.strides[axis];
  view.shape[axis] = count;
  return view;
}

/// The strides that show the same elements in the same order under another shape, if there are any.
std::optional<Shape> strides_for(const rt::ArrayView& old, const Shape& shape) {
  Shape strides(shape.size());
  std::size_t unused = old.shape.size();
  std::int64_t stride = old.element.item_size();
  std::int64_t even = 1;  // So many places are known to follow at that stride.
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    while (even % shape[axis] != 0) {
      if (old.shape[--unused] == 1) continue;
      if (even == 1) stride = old.strides[unused];
      if (old.strides[unused] != stride * even) return std::nullopt;
      even *= old.shape[unused];
    }
    strides[axis] = stride;
    even /= shape[axis];
    stride *= shape[axis];
  }
  return strides;
}

/// The arguments after the array, which a method takes one by one or as a tuple.
Shape trailing_integers(Args a) {
  a.allow(rt::kMaxRank + 1);
  return shape_from(a.positional.size() == 2 ? a.positional.back()
                                             : make<Tuple>(Values(a.positional.begin() + 1, a.positional.end())));
}

Value permuted(const Value& array, const Shape& axes) {
  const rt::ArrayView& old = host_view(array);
  rt::ArrayView view = old;
  std::vector<bool> used(old.shape.size());
  if (axes.size() != used.size()) give_up("the axes do not match the array's {} dimensions", used.size());
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const std::size_t axis = axis_from(Int{axes[i]}, used.size());
    if (used[axis]) give_up("the axis {} is named twice", axis);
    used[axis] = true;
    view.shape[i] = old.shape[axis];
    view.strides[i] = old.strides[axis];
  }
  return make<Array>(std::move(view), array);
}

Value with_new_axis(const Value& array, const Value& axis) {
  Values indices(axis_from(axis, shape_of(array).size() + 1), make<Slice>(Value(), Value(), Value()));
  indices.emplace_back();
  return array_subscript(array, make<Tuple>(std::move(indices)));
}

Value at_least(Value array, std::size_t rank) {
  while (shape_of(array).size() < rank) array = with_new_axis(array, Int{0});
  return array;
}

Value concatenated(const Values& parts, const Value& given_axis) {
  if (parts.empty()) give_up("there are no arrays to join");
  Shape shape = shape_of(parts.front());
  const std::size_t axis = axis_from(given_axis, shape.size());
  const Type first = host_view(parts.front()).element;
  bool are_alike = true;
  std::int64_t length = 0;
  for (const Value& part : parts) {
    const rt::ArrayView& view = host_view(part);
    if (view.shape.size() == shape.size()) shape[axis] = view.shape[axis];
    if (view.shape != shape) give_up("arrays that are joined must agree on every other axis");
    if (__builtin_add_overflow(length, shape[axis], &length)) give_up("the joined array would be too long");
    are_alike = are_alike && view.element == first;
  }
  shape[axis] = length;
  Value joined = zeroed(are_alike ? first : numpy_type(parts), shape);
  std::int64_t start = 0;
  for (const Value& part : parts) {
    copy_into(part_of(host_view(joined), axis, start, shape_of(part)[axis]), host_view(part));
    start += shape_of(part)[axis];
  }
  return joined;
}

Values parts_of(Args a, const std::function<Value(const Value&)>& prepare) {
  Values parts = items_of(a.require(0));
  for (Value& part : parts) part = prepare(as_array(part));
  return parts;
}

/// A new array in which each axis comes `times` over: as a whole, or else place by place.
Value multiplied(const Value& array, const Shape& times, bool as_whole) {
  const rt::ArrayView& old = host_view(array);
  Shape shape = old.shape;
  rt::ArrayView source{old.data, old.element, {}, {}};
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (times[axis] < 0 || __builtin_mul_overflow(shape[axis], times[axis], &shape[axis]))
      give_up("an array cannot be repeated {} times", times[axis]);
    for (const bool is_repeat : {as_whole, !as_whole}) {
      source.shape.push_back(is_repeat ? times[axis] : old.shape[axis]);
      source.strides.push_back(is_repeat ? 0 : old.strides[axis]);
    }
  }
  Value result = zeroed(old.element, shape);
  if (host_view(result).size() > 0) copy_into(host_view(result), source);
  return result;
}

Value tile(Args a) {
  a.allow(2, {"reps"});
  Shape times = shape_from(a.require(1, "reps"));
  const Value array = at_least(first_array(a), times.size());
  times.insert(times.begin(), shape_of(array).size() - times.size(), 1);
  return multiplied(array, times, true);
}

/// The array and the axis that a function works along. With no axis, that is all of the elements in a row.
std::pair<Value, std::size_t> along_axis(Args a, std::size_t position) {
  const Value array = first_array(a);
  const Value axis = a.find(position, "axis").value_or(Value());
  if (axis.is<None>()) return {flat(array), 0};
  return {array, axis_from(axis, shape_of(array).size())};
}

Value repeat(Args a) {
  a.allow(3, {"repeats", "axis"});
  const auto [array, axis] = along_axis(a, 2);
  Shape times(shape_of(array).size(), 1);
  times[axis] = require_int64(a.require(1, "repeats"));
  return multiplied(array, times, false);
}

Value roll(Args a) {
  a.allow(3, {"shift", "axis"});
  const auto [array, axis] = along_axis(a, 2);
  const rt::ArrayView& old = host_view(array);
  const std::int64_t length = old.shape[axis];
  const auto moved =
      static_cast<std::int64_t>(floored_remainder(require_int64(a.require(1, "shift")), std::max<Int>(length, 1)));
  const Value rolled = zeroed(old.element, old.shape);
  copy_into(part_of(host_view(rolled), axis, 0, moved), part_of(old, axis, length - moved, moved));
  copy_into(part_of(host_view(rolled), axis, moved, length - moved), part_of(old, axis, 0, length - moved));
  return reshaped(rolled, shape_of(first_array(a)));
}

Value flip(Args a) {
  a.allow(2, {"axis"});
  const Value array = first_array(a);
  const Value axis = a.find(1, "axis").value_or(Value());
  Values indices;
  for (std::size_t i = 0, rank = shape_of(array).size(); i < rank; ++i)
    indices.push_back(make<Slice>(Value(), Value(), Int{axis.is<None>() || axis_from(axis, rank) == i ? -1 : 1}));
  return array_subscript(array, make<Tuple>(std::move(indices)));
}

}  // namespace

Value reshaped(const Value& array, Shape shape) {
  weigh(400);
  const rt::ArrayView& old = host_view(array);
  if (const auto inferred = std::ranges::find(shape, -1); inferred != shape.end()) {
    *inferred = 1;
    *inferred = old.size() / std::max<std::int64_t>(1, rt::ArrayView::contiguous(nullptr, old.element, shape).size());
  }
  rt::ArrayView view = rt::ArrayView::contiguous(old.data, old.element, shape);
  view.readonly = old.readonly;
  if (view.size() != old.size())
    give_up("an array of {} elements cannot take the shape {}", old.size(), shape_text(shape));
  const std::optional<Shape> strides = old.is_contiguous(Layout::C) ? view.strides : strides_for(old, shape);
  if (!strides) return reshaped(array_from(array, std::nullopt, Layout::C), shape);
  view.strides = *strides;
  return make<Array>(std::move(view), array);
}

Value transposed(const Value& array) {
  weigh(400);
  return make<Array>(reversed_axes(host_view(array)), array);
}

void add_shape_functions(NativeTable& table) {
  table["numpy.tile"] = tile;
  table["numpy.repeat"] = repeat;
  table["numpy.roll"] = roll;
  table["numpy.flip"] = flip;
  table["numpy.ravel"] = [](Args a) {
    return flat(call_library(builtin("numpy.ascontiguousarray"), {{a.only()}, {}}));
  };
  table["ndarray.flatten"] = [](Args a) { return flat(array_from(a.only(), std::nullopt, Layout::C)); };
  table["numpy.reshape"] = [](Args a) {
    const Value array = first_array(a);
    return reshaped(array, trailing_integers(a));
  };
  table["numpy.transpose"] = [](Args a) {
    const Value array = first_array(a);
    const Shape axes = trailing_integers(a);
    return axes.empty() ? transposed(array) : permuted(array, axes);
  };
  table["numpy.squeeze"] = [](Args a) {
    const Value array = as_array(a.only());
    Values indices = {Ellipsis{}};
    for (const std::int64_t extent : shape_of(array))
      indices.push_back(extent == 1 ? Value(Int{0}) : make<Slice>(Value(), Value(), Value()));
    return array_subscript(array, make<Tuple>(std::move(indices)));
  };
  table["numpy.expand_dims"] = [](Args a) {
    a.allow(2, {"axis"});
    return with_new_axis(first_array(a), a.require(1, "axis"));
  };
  table["numpy.broadcast_to"] = [](Args a) {
    a.allow(2, {"shape"});
    const Value array = first_array(a);
    rt::ArrayView view = broadcast_to(host_view(array), shape_from(a.require(1, "shape")));
    rt::ArrayView::contiguous(nullptr, view.element, view.shape);  // Refuses a shape that no array can have.
    view.readonly = true;
    return make<Array>(std::move(view), array);
  };
  table["numpy.concatenate"] = [](Args a) {
    a.allow(2, {"axis"});
    return concatenated(parts_of(a, std::identity()), a.find(1, "axis").value_or(Int{0}));
  };
  table["numpy.stack"] = [](Args a) {
    a.allow(2, {"axis"});
    const Value axis = a.find(1, "axis").value_or(Int{0});
    return concatenated(parts_of(a, [&](const Value& part) { return with_new_axis(part, axis); }), axis);
  };
  table["numpy.vstack"] = [](Args a) {
    a.allow(1);
    return concatenated(parts_of(a, [](const Value& part) { return at_least(part, 2); }), Int{0});
  };
  table["numpy.hstack"] = [](Args a) {
    a.allow(1);
    const Values parts = parts_of(a, [](const Value& part) { return at_least(part, 1); });
    return concatenated(parts, Int{!parts.empty() && shape_of(parts.front()).size() > 1 ? 1 : 0});
  };
  table["numpy.append"] = [](Args a) {
    a.allow(2);
    return concatenated({flat(first_array(a)), flat(as_array(a.require(1)))}, Int{0});
  };
  table["ndarray.view"] = [](Args a) {
    a.allow(2, {"dtype"});
    const Value array = first_array(a);
    rt::ArrayView view = host_view(array);
    const std::int64_t old_size = view.element.item_size();
    if (const std::optional<Value> dtype = a.find(1, "dtype")) view.element = dtype_from(*dtype);
    if (const std::int64_t size = view.element.item_size(); size != old_size) {
      if (view.shape.empty() || view.strides.back() != old_size || view.shape.back() * old_size % size != 0)
        give_up("this array's last axis cannot be viewed as {}", view.element.str());
      view.shape.back() = view.shape.back() * old_size / size;
      view.strides.back() = size;
    }
    return make<Array>(std::move(view), array);
  };
}

}  // namespace kukri::eval
