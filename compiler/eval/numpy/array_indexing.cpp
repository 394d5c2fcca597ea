// Reading and writing parts of an array.
#include <cstring>
#include <utility>

#include "compiler/eval/model.hpp"
#include "compiler/eval/numpy/arrays.hpp"
#include "compiler/eval/numpy/broadcast.hpp"
#include "compiler/eval/numpy/elements.hpp"
#include "compiler/eval/numpy/lanes.hpp"

namespace kukri::eval {
namespace {

bool is_fancy(const Value& index) { return index.is<Array>() || index.is<Sequence>(); }

/// Integers, slices, None and one Ellipsis.
rt::ArrayView view_of(const rt::ArrayView& whole, const Values& indices) {
  const auto takes_axis = [](const Value& index) { return !index.is<None>() && !index.is<Ellipsis>(); };
  const auto taken = static_cast<std::size_t>(std::ranges::count_if(indices, takes_axis));
  if (taken > whole.shape.size())
    give_up("an array of {} dimensions cannot take {} indices", whole.shape.size(), taken);
  rt::ArrayView view{whole.data, whole.element, {}, {}, whole.readonly};
  std::size_t axis = 0;
  const auto keep = [&](std::size_t count) {
    for (; count > 0 && axis < whole.shape.size(); --count, ++axis) {
      view.shape.push_back(whole.shape[axis]);
      view.strides.push_back(whole.strides[axis]);
    }
  };
  bool seen_ellipsis = false;
  for (const Value& index : indices) {
    if (index.is<None>()) {
      view.shape.push_back(1);
      view.strides.push_back(0);
    } else if (index.is<Ellipsis>()) {
      if (std::exchange(seen_ellipsis, true)) give_up("an index can hold only one '...'");
      keep(whole.shape.size() - taken);
    } else if (const Slice* const slice = index.as<Slice>()) {
      const Selection chosen = select(*slice, whole.shape[axis]);
      if (chosen.count > 0) view.data += chosen.start * whole.strides[axis];
      view.shape.push_back(chosen.count);
      view.strides.push_back(whole.strides[axis++] * (chosen.count > 1 ? chosen.step : 1));
    } else if (python_number(index).is<bool>() || is_fancy(index)) {
      give_up("the evaluator cannot use {} at this place in an index", index.describe());
    } else {
      view.data += position(index, whole.shape[axis]) * whole.strides[axis];
      ++axis;
    }
  }
  keep(SIZE_MAX);
  if (view.shape.size() > rt::kMaxRank) give_up("an array can have at most {} dimensions", rt::kMaxRank);
  return view;
}

/// What a mask or an array of integers selects: equal blocks, at offsets from the first.
struct Picks {
  Shape shape;
  rt::ArrayView block;
  std::vector<std::int64_t> offsets;

  /// Calls `visit` with the address of each element.
  template <class Visit>
  void for_each(Visit visit) const {
    Walk walk(block);  // It starts over after its last element.
    const std::int64_t size = block.size();
    for (const std::int64_t offset : offsets) {
      for (std::int64_t i = 0; i < size; ++i) visit(walk.next() + offset);
    }
  }
};

Picks pick(const rt::ArrayView& whole, const Value& index) {
  const Value held = as_array(index);
  const rt::ArrayView& chooser = host_view(held);
  const bool is_mask = chooser.element.is(Scalar::Bool);
  const std::size_t axes = is_mask ? chooser.shape.size() : 1;
  if (axes > whole.shape.size() || (is_mask && !std::ranges::equal(chooser.shape, std::span(whole.shape).first(axes))))
    give_up("this index does not fit an array of shape {}", shape_text(whole.shape));
  Picks picks{chooser.shape, whole, {}};
  picks.block.shape.erase(picks.block.shape.begin(), picks.block.shape.begin() + static_cast<int>(axes));
  picks.block.strides.erase(picks.block.strides.begin(), picks.block.strides.begin() + static_cast<int>(axes));
  if (!is_mask && !chooser.element.is_integer() && chooser.size() > 0)
    give_up("an array of {} cannot be an index", chooser.element.str());
  spend_on(chooser);
  weigh(50 * chooser.size());
  Reader<Int> choices(chooser);
  Walk starts({whole.data, whole.element, is_mask ? chooser.shape : Shape(), whole.strides});
  for (std::int64_t left = chooser.size(); left > 0; --left) {
    const Int choice = choices.next();
    const std::int64_t start = starts.next() - whole.data;
    if (!is_mask) picks.offsets.push_back(position(choice, whole.shape.front()) * whole.strides.front());
    if (is_mask && choice != 0) picks.offsets.push_back(start);
  }
  if (is_mask) picks.shape = {std::ssize(picks.offsets)};
  picks.shape.insert(picks.shape.end(), picks.block.shape.begin(), picks.block.shape.end());
  return picks;
}

}  // namespace

Value array_subscript(const Value& array, const Value& index) {
  const rt::ArrayView& whole = host_view(array);
  const Values indices = indices_of(index);
  if (indices.size() == 1 && is_fancy(indices.front())) {
    const Picks picks = pick(whole, indices.front());
    const Value chosen = zeroed(whole.element, picks.shape);
    spend_on(host_view(chosen));
    Walk target(host_view(chosen));
    picks.for_each(
        [&, bytes = whole.element.item_size()](std::byte* each) { std::memcpy(target.next(), each, bytes); });
    return with_layout_noted("[]", {{array, indices.front()}, {}}, unwrapped(chosen));
  }
  weigh(700);
  const Value part = make<Array>(view_of(whole, indices), array);
  return std::ranges::any_of(indices, &Value::is<Ellipsis>) ? part : unwrapped(part);
}

void array_store(const Value& array, const Value& index, const Value& value) {
  const rt::ArrayView& whole = host_view(array);
  const Values indices = indices_of(index);
  if (indices.size() != 1 || !is_fancy(indices.front())) return assign_elements(view_of(whole, indices), value);
  if (whole.readonly) give_up("this array is read-only");
  // A copy, since the value may be a view of the same memory.
  const Value copy = array_from(value, whole.element, Layout::C);
  const Picks picks = pick(whole, indices.front());
  const rt::ArrayView from = broadcast_to(host_view(copy), picks.shape);
  spend_on(from);
  Walk source(from);
  picks.for_each([&, bytes = whole.element.item_size()](std::byte* each) { std::memcpy(each, source.next(), bytes); });
}

}  // namespace kukri::eval
