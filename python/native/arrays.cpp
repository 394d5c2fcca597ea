// Arrays, and what the library does with them outside a kernel.
#include "compiler/ufunc/copies.hpp"
#include "python/native/binding.hpp"
#include "python/native/devices.hpp"
#include "runtime/arrays/random_states.hpp"
#include "runtime/support/fail.hpp"

namespace kukri::python {
namespace {

using Address = std::uintptr_t;
using Extents = std::vector<std::int64_t>;
using rt::Device;

void make_array(Array* self, Address data, Type element, Extents shape, std::optional<Extents> strides, bool readonly,
                Device* device) {
  rt::ArrayView view = rt::ArrayView::contiguous(reinterpret_cast<void*>(data), element, std::move(shape));
  if (strides && strides->size() != view.shape.size())
    fail(ErrorKind::Value, "an array of {} dimensions cannot have {} strides", view.shape.size(), strides->size());
  if (strides) view.strides = std::move(*strides);
  view.readonly = readonly;
  new (self) Array{std::move(view), device};
}

/// Gives the device memory that it went through, for Python to free.
std::vector<Resource> copy_array(const Array& to, const Array& from, Address stream) {
  std::vector<Resource> used;
  for (auto& memory : ufunc::copy_array({to.view, to.device}, {from.view, from.device}, stream_at(stream)))
    used.emplace_back(std::move(memory));
  return used;
}

void seed_random_states(Address host, std::size_t count, std::uint64_t seed, std::uint64_t first) {
  rt::seed_random_states({reinterpret_cast<rt::RandomState*>(host), count}, seed, first);
}

}  // namespace

void bind_arrays(nb::module_& module) {
  nb::class_<Array>(module, "Array")
      .def("__init__", make_array, nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), nb::arg(), nb::arg().none())
      .def_prop_ro("_address", [](const Array& self) { return reinterpret_cast<Address>(self.view.data); })
      .def_prop_ro("_element", [](const Array& self) { return self.view.element; })
      .def_prop_ro("_shape", [](const Array& self) { return self.view.shape; })
      .def_prop_ro("_strides", [](const Array& self) { return self.view.strides; })
      .def_prop_ro("_readonly", [](const Array& self) { return self.view.readonly; })
      .def_prop_ro(
          "_device", [](const Array& self) { return self.device; }, nb::rv_policy::reference)
      .def_rw("_is_portable", &Array::is_portable)
      .def_rw("_is_record", &Array::is_record)
      .def_rw("_producer", &Array::producer, nb::arg().none())
      .def_rw("_copy_in", &Array::copy_in)
      .def_rw("_copy_out", &Array::copy_out)
      .def("_is_contiguous",
           [](const Array& self, bool fortran) { return self.view.is_contiguous(fortran ? Layout::F : Layout::C); })
      .def("_footprint", [](const Array& self) {
        const rt::ByteRange range = self.view.footprint();
        return std::pair(reinterpret_cast<Address>(range.begin), range.size());
      });
  module.def("packed_strides", [](const Extents& shape, const Extents& like, std::int64_t item_size) {
    return rt::packed_strides(shape, like, item_size);
  });
  module.def("copy_array", copy_array, WithoutGil());
  module.def("seed_random_states", seed_random_states, WithoutGil());
}

}  // namespace kukri::python
