// NumPy's basic indexing, which gives a view.
#pragma once

#include "python/native/binding.hpp"
#include "runtime/arrays/array_view.hpp"

namespace kukri::python {

/// `key` is an integer, a slice, `...`, None or a tuple of those. The second result is whether it picks one element.
std::pair<rt::ArrayView, bool> select(const rt::ArrayView& array, nb::handle key);

}  // namespace kukri::python
