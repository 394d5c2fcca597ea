// Arrays as the extension module holds them: kukri's own, and NumPy's.
#pragma once

#include <optional>

#include "python/native/binding.hpp"
#include "python/native/devices.hpp"
#include "runtime/arrays/array_ref.hpp"

namespace kukri::python {

/// Memory as a kernel sees it, and the base of kukri.cuda's device arrays.
struct Array {
  rt::ArrayView view;
  rt::Device* device = nullptr;  ///< Null for host memory, which a GPU launch copies.
  Resource memory = {};          ///< If it is empty, the Python object keeps the memory alive.
  bool is_portable = false;      ///< Every device can address it.
  bool is_record = false;        ///< It stands for its one element.
  /// The stream on which another library works with this memory.
  std::optional<std::uintptr_t> producer;
  bool copy_in = true, copy_out = true;
};

/// Null unless the object is of the very class DeviceNDArray.
const Array* as_device_array(nb::handle object);
/// A DeviceNDArray.
nb::object wrap(Array array, nb::handle stream);

/// For NumPy's dtypes and PyTorch's.
Type element_for(nb::handle dtype);
/// The object must be a NumPy array.
rt::ArrayRef numpy_array(nb::handle object);
void check_rank(std::size_t rank);

}  // namespace kukri::python
