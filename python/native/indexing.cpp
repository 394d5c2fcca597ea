#include "python/native/indexing.hpp"

#include "runtime/support/fail.hpp"

namespace kukri::python {
namespace {

template <class... Arguments>
[[noreturn]] void refuse(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  throw nb::index_error(fmt::format(format, std::forward<Arguments>(arguments)...).c_str());
}

/// An object of any other class has to say that it is one integer.
Py_ssize_t integer_in(nb::handle item) {
  const nb::object integer =
      PyLong_CheckExact(item.ptr()) ? nb::borrow(item) : helper("kukri.cuda._layouts", "as_index")(item);
  const Py_ssize_t index = PyNumber_AsSsize_t(integer.ptr(), PyExc_IndexError);
  if (index == -1 && PyErr_Occurred() != nullptr) throw nb::python_error();
  return index;
}

}  // namespace

std::pair<rt::ArrayView, bool> select(const rt::ArrayView& array, nb::handle key) {
  PyObject* const alone = key.ptr();
  const auto items = PyTuple_Check(alone)
                         ? std::span<PyObject* const>(PySequence_Fast_ITEMS(alone), PyTuple_GET_SIZE(alone))
                         : std::span(&alone, 1);
  const std::size_t rank = array.shape.size();
  const auto ellipses = static_cast<std::size_t>(std::ranges::count(items, Py_Ellipsis));
  const std::size_t indexed = items.size() - ellipses - std::ranges::count(items, Py_None);
  if (ellipses > 1) refuse("an index can only have a single ellipsis ('...')");
  if (indexed > rank) refuse("too many indices for array: array is {}-dimensional, but {} were indexed", rank, indexed);

  rt::ArrayView view{array.data, array.element, {}, {}, array.readonly};
  view.shape.reserve(rank);
  view.strides.reserve(rank);
  const auto add_axis = [&](std::int64_t extent, std::int64_t stride) {
    view.shape.push_back(extent);
    view.strides.push_back(stride);
  };
  std::size_t axis = 0;
  const auto keep_axes = [&](std::size_t count) {
    for (; count > 0; --count, ++axis) add_axis(array.shape[axis], array.strides[axis]);
  };
  for (PyObject* const item : items) {
    if (item == Py_None) {
      add_axis(1, 0);
    } else if (item == Py_Ellipsis) {
      keep_axes(rank - indexed);
    } else if (PySlice_Check(item)) {
      Py_ssize_t start = 0;
      Py_ssize_t stop = 0;
      Py_ssize_t step = 0;
      if (PySlice_Unpack(item, &start, &stop, &step) != 0) throw nb::python_error();
      const Py_ssize_t count = PySlice_AdjustIndices(array.shape[axis], &start, &stop, step);
      const std::int64_t stride = array.strides[axis++];
      // A step may be so long that it overflows, and then there is no second element.
      std::int64_t stepped = 0;
      add_axis(count, count == 0 || __builtin_mul_overflow(stride, step, &stepped) ? stride : stepped);
      view.data += start * stride;
    } else {
      const Py_ssize_t index = integer_in(item);
      const std::int64_t extent = array.shape[axis];
      if (index < -extent || index >= extent)
        refuse("index {} is out of bounds for axis {} with size {}", index, axis, extent);
      view.data += (index < 0 ? index + extent : index) * array.strides[axis++];
    }
  }
  keep_axes(rank - axis);
  if (view.shape.size() > rt::kMaxRank) fail(ErrorKind::Value, "an array can have at most {} dimensions", rt::kMaxRank);
  if (view.size() == 0) view.data = array.data;
  const bool is_element = view.shape.empty() && ellipses == 0;
  return {std::move(view), is_element};
}

}  // namespace kukri::python
