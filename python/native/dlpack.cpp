// DLPack in and out. nanobind makes and consumes the capsules; streams are kukri.cuda's affair.
#include "runtime/arrays/dlpack.hpp"

#include <nanobind/ndarray.h>

#include "python/native/arrays.hpp"

namespace kukri::python {
namespace {

nb::dlpack::dtype dtype_of(Scalar scalar) {
  const auto [code, bits, lanes] = rt::dlpack::dtype_of(scalar);
  return {code, bits, lanes};
}

Scalar scalar_of(nb::dlpack::dtype dtype) { return rt::dlpack::scalar_of({dtype.code, dtype.bits, dtype.lanes}); }

/// Null for a capsule from before DLPack 1.0.
DLManagedTensorVersioned* versioned_in(nb::handle capsule) {
  constexpr const char* kName = "dltensor_versioned";
  if (PyCapsule_IsValid(capsule.ptr(), kName) == 0) return nullptr;
  return static_cast<DLManagedTensorVersioned*>(PyCapsule_GetPointer(capsule.ptr(), kName));
}

/// The array, and the object that keeps its memory alive.
template <class Tensor>
nb::tuple describe(const Tensor& tensor, rt::Device* device, bool readonly) {
  const Type element = scalar_of(tensor.dtype());
  void* const data = const_cast<void*>(static_cast<const void*>(tensor.data()));
  Array array{rt::ArrayView::contiguous(data, element, {tensor.shape_ptr(), tensor.shape_ptr() + tensor.ndim()}),
              device};
  for (std::size_t axis = 0; axis < tensor.ndim(); ++axis)
    array.view.strides[axis] = tensor.stride(axis) * element.item_size();
  array.view.readonly = readonly;
  const nb::capsule owner(new Tensor(tensor), [](void* held) noexcept { delete static_cast<Tensor*>(held); });
  return nb::make_tuple(std::move(array), owner);
}

nb::tuple import_capsule(nb::handle capsule, rt::Device* device) {
  const DLManagedTensorVersioned* const header = versioned_in(capsule);
  if (header != nullptr && header->version.major != DLPACK_MAJOR_VERSION)
    throw nb::buffer_error("__dlpack__() gave a tensor of another major version than DLPack 1");
  // What is written to a copy never reaches the producer's array.
  const bool is_copy = header != nullptr && (header->flags & DLPACK_FLAG_BITMASK_IS_COPIED) != 0;
  if (nb::ndarray<> writable; nb::try_cast(capsule, writable, false)) return describe(writable, device, is_copy);
  if (nb::ndarray<nb::ro> constant; nb::try_cast(capsule, constant, false)) return describe(constant, device, true);
  throw nb::buffer_error("__dlpack__() gave something other than an unused DLPack capsule");
}

nb::object export_capsule(const Array& array, nb::handle owner, int device_type, int ordinal, nb::handle max_version,
                          bool is_copy) {
  const rt::ArrayView& view = array.view;
  if (!view.element.is_number()) throw nb::buffer_error("DLPack describes only arrays of numbers");
  const std::vector<std::size_t> shape(view.shape.begin(), view.shape.end());
  std::vector<std::int64_t> strides = view.strides;
  for (std::int64_t& stride : strides) {
    if (stride % view.element.item_size() != 0) throw nb::buffer_error("DLPack needs strides of whole elements");
    stride /= view.element.item_size();
  }
  void* const data = view.size() > 0 ? view.data : nullptr;
  const auto wrap = [&]<class... Traits>() {
    return nb::cast(nb::ndarray<nb::array_api, Traits...>(data, shape.size(), shape.data(), owner, strides.data(),
                                                          dtype_of(view.element.scalar()), device_type, ordinal));
  };
  const nb::object exporter = view.readonly ? wrap.operator()<nb::ro>() : wrap.operator()<>();
  nb::object capsule = exporter.attr("__dlpack__")(nb::arg("max_version") = max_version);
  DLManagedTensorVersioned* const header = versioned_in(capsule);
  if (header == nullptr && view.readonly)
    throw nb::buffer_error("a read-only array needs DLPack 1.0 to say so; pass max_version=(1, 0), or copy=True");
  if (header != nullptr && is_copy) header->flags |= DLPACK_FLAG_BITMASK_IS_COPIED;
  return capsule;
}

}  // namespace

void bind_dlpack(nb::module_& module) {
  module.def("import_capsule", import_capsule, nb::arg(), nb::arg().none());
  module.def("export_capsule", export_capsule, nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), nb::arg());
}

}  // namespace kukri::python
