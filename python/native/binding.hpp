// What the files of the extension module share.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <bit>
#include <memory>
#include <utility>

#include "python/native/gil.hpp"

namespace kukri::python {

namespace nb = nanobind;
using WithoutGil = nb::call_guard<ReleasedGil>;

/// A reference that any thread may drop, with or without the GIL.
std::shared_ptr<PyObject> hold(nb::handle object);

/// A function in one of the package's modules.
nb::object helper(const char* module, const char* name);

/// Sets Python's error from the exception being handled. For functions that nanobind does not wrap.
void set_python_error() noexcept;

template <class Work>
auto without_gil(Work work) {
  const ReleasedGil released;
  return work();
}

void bind_types(nb::module_& module);
void bind_values(nb::module_& module);
void bind_devices(nb::module_& module);
void bind_arrays(nb::module_& module);
void bind_selection(nb::module_& module);
void bind_exit(nb::module_& module);
void bind_dlpack(nb::module_& module);
void bind_kernels(nb::module_& module);
void bind_ufuncs(nb::module_& module);
void bind_rows(nb::module_& module);
void bind_exports(nb::module_& module);

}  // namespace kukri::python
