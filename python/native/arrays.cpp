#include "python/native/arrays.hpp"

#include <map>
#include <unordered_map>

#include "compiler/ufunc/copies.hpp"
#include "python/native/indexing.hpp"
#include "runtime/arrays/random_states.hpp"
#include "runtime/support/fail.hpp"

namespace kukri::python {
namespace {

using Address = std::uintptr_t;
using Extents = std::vector<std::int64_t>;
using rt::Device;

/// The start of NumPy's array object, the same in versions 1 and 2. Declared here so that building needs no NumPy.
struct NumpyArray {
  PyObject head;
  std::byte* data;
  int rank;
  Py_ssize_t* shape;
  Py_ssize_t* strides;
  PyObject* base;
  PyObject* dtype;
  int flags;
};
constexpr int kNumpyWriteable = 0x400;

/// Each array of records or times may bring a dtype object of its own.
constexpr std::size_t kMostKeptDtypes = 256;

/// What making an array needs of the package.
struct Package {
  /// No lock guards it, since importing may release the GIL. Two threads would store the same objects.
  static const Package& get() {
    static Package package;
    if (!package.array_class) {
      const auto name = [](const char* text) { return nb::handle(PyUnicode_InternFromString(text)); };
      package = {helper("kukri.cuda._arrays", "DeviceNDArray").release(), name("dtype"), name("stream"),
                 name("_owner")};
    }
    return package;
  }

  nb::handle array_class, dtype, stream, owner;
};

/// NumPy's dtype for anything that names one, and its type in kernels.
std::pair<nb::object, Type> dtype_named(nb::handle name) {
  static auto* const known = new std::unordered_map<PyObject*, std::tuple<nb::object, nb::object, Type>>;
  if (const auto found = known->find(name.ptr()); found != known->end())
    return {std::get<1>(found->second), std::get<2>(found->second)};
  const auto [dtype, element, lasts] =
      nb::cast<std::tuple<nb::object, Type, bool>>(helper("kukri.cuda._layouts", "describe_dtype")(name));
  if (known->size() >= kMostKeptDtypes) std::exchange(*known, {});
  if (lasts) known->try_emplace(name.ptr(), nb::borrow(name), dtype, element);
  return {dtype, element};
}

nb::object dtype_of(Type element) {
  static auto* const known = new std::map<Type, nb::object>;
  if (const auto found = known->find(element); found != known->end()) return found->second;
  nb::object dtype = helper("kukri.cuda._layouts", "dtype_of")(element);
  if (element.is_number()) known->emplace(element, dtype);
  return dtype;
}

nb::object wrap(Array array, nb::handle dtype, nb::handle stream) {
  const Package& package = Package::get();
  nb::object made = nb::inst_alloc(package.array_class);
  new (nb::inst_ptr<Array>(made)) Array(std::move(array));
  nb::inst_mark_ready(made);
  nb::setattr(made, package.dtype, dtype);
  nb::setattr(made, package.stream, stream);
  return made;
}

Extents extents_in(nb::handle shape) {
  Extents extents(1);
  if (PyLong_CheckExact(shape.ptr()) ? nb::try_cast(shape, extents.front(), false)
                                     : PyTuple_CheckExact(shape.ptr()) && nb::try_cast(shape, extents, false))
    return extents;
  if (nb::try_cast(helper("kukri._bridge.protocols", "as_shape")(shape), extents)) return extents;
  fail(ErrorKind::Value, "the array is too large: an extent does not fit 63 bits");
}

nb::object new_array(nb::handle shape, nb::handle dtype_name, bool is_fortran, nb::handle stream) {
  Extents extents = extents_in(shape);
  const auto [dtype, element] = dtype_named(dtype_name);
  Array array{rt::ArrayView::contiguous(nullptr, element, std::move(extents), is_fortran ? Layout::F : Layout::C),
              &current_device()};
  const rt::Stream order = stream_of(stream);
  const auto allocate = [&] { return array.device->allocate_in_order(array.view.bytes(), order); };
  array.memory = Resource::allocation(without_gil(allocate));
  array.view.data = reinterpret_cast<std::byte*>(array.memory.address());
  return wrap(std::move(array), dtype, stream);
}

/// A DeviceNDArray, and whether the key picks one element.
std::pair<nb::object, bool> select_from(nb::handle_t<Array> self, nb::handle key, nb::handle stream) {
  const Package& package = Package::get();
  const auto& whole = nb::cast<const Array&>(self);
  auto [view, is_element] = select(whole.view, key);
  nb::object part =
      wrap({std::move(view), whole.device, whole.memory, whole.is_portable}, nb::getattr(self, package.dtype), stream);
  if (!whole.memory) nb::setattr(part, package.owner, nb::getattr(self, package.owner));
  return {std::move(part), is_element};
}

nb::object as_tuple(const Extents& numbers) {
  nb::object tuple = nb::steal(PyTuple_New(std::ssize(numbers)));
  if (!tuple) throw nb::python_error();
  for (Py_ssize_t i = 0; i < std::ssize(numbers); ++i)
    PyTuple_SET_ITEM(tuple.ptr(), i, nb::int_(numbers[i]).release().ptr());
  return tuple;
}

Array host_view(nb::handle object) {
  static nb::handle ndarray;
  if (!ndarray) ndarray = helper("numpy", "ndarray").release();
  if (PyObject_TypeCheck(object.ptr(), reinterpret_cast<PyTypeObject*>(ndarray.ptr())) == 0)
    fail(ErrorKind::Type, "{} is not a NumPy array", nb::repr(object).c_str());
  return {numpy_array(object).view()};
}

void make_array(Array* self, Address data, Type element, Extents shape, std::optional<Extents> strides, bool readonly,
                Device* device) {
  rt::ArrayView view = rt::ArrayView::contiguous(reinterpret_cast<void*>(data), element, std::move(shape));
  if (strides && strides->size() != view.shape.size())
    fail(ErrorKind::Value, "an array of {} dimensions cannot have {} strides", view.shape.size(), strides->size());
  if (strides) view.strides = std::move(*strides);
  view.readonly = readonly;
  new (self) Array{std::move(view), device};
}

void copy_array(const Array& to, const Array& from, Address stream) {
  ufunc::copy_array({to.view, to.device}, {from.view, from.device}, stream_at(stream));
}

void convert_array(const Array& to, const Array& from, Address stream) {
  if (to.device == nullptr || to.device != from.device || to.view.shape != from.view.shape)
    fail(ErrorKind::Value, "a conversion needs arrays of one shape on one device");
  ufunc::convert_array(*to.device, to.view, from.view, stream_at(stream));
}

void seed_random_states(Address host, std::size_t count, std::uint64_t seed, std::uint64_t first) {
  rt::seed_random_states({reinterpret_cast<rt::RandomState*>(host), count}, seed, first);
}

}  // namespace

const Array* as_device_array(nb::handle object) {
  return object.type().is(Package::get().array_class) && nb::inst_ready(object) ? nb::inst_ptr<Array>(object) : nullptr;
}

nb::object wrap(Array array, nb::handle stream) {
  const nb::object dtype = dtype_of(array.view.element);
  return wrap(std::move(array), dtype, stream);
}

Type element_for(nb::handle dtype) {
  static auto* const elements = new std::unordered_map<PyObject*, std::pair<nb::object, Type>>;
  if (const auto found = elements->find(dtype.ptr()); found != elements->end()) return found->second.second;
  const Type element = nb::cast<Type>(helper("kukri._bridge.arguments", "element_for")(dtype));
  if (elements->size() >= kMostKeptDtypes) std::exchange(*elements, {});
  elements->try_emplace(dtype.ptr(), nb::borrow(dtype), element);
  return element;
}

void check_rank(std::size_t rank) {
  if (rank > rt::kMaxRank) fail(ErrorKind::Type, "an array can have at most {} dimensions", rt::kMaxRank);
}

rt::ArrayRef numpy_array(nb::handle object) {
  const auto& array = *reinterpret_cast<const NumpyArray*>(object.ptr());
  const auto rank = static_cast<std::size_t>(array.rank);
  check_rank(rank);
  const bool readonly = (array.flags & kNumpyWriteable) == 0;
  return {array.data, element_for(array.dtype), {array.shape, rank}, {array.strides, rank}, readonly};
}

void bind_arrays(nb::module_& module) {
  nb::class_<Array>(module, "Array")
      .def("__init__", make_array, nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), nb::arg(), nb::arg().none())
      .def_prop_ro("_address", [](const Array& self) { return reinterpret_cast<Address>(self.view.data); })
      .def_prop_ro("_element", [](const Array& self) { return self.view.element; })
      .def_prop_ro("shape", [](const Array& self) { return as_tuple(self.view.shape); })
      .def_prop_ro("strides", [](const Array& self) { return as_tuple(self.view.strides); })
      .def_prop_ro("ndim", [](const Array& self) { return self.view.shape.size(); })
      .def_prop_ro("size", [](const Array& self) { return self.view.size(); })
      .def_prop_rw(
          "_memory", [](const Array& self) { return self.memory ? std::optional(self.memory) : std::nullopt; },
          [](Array& self, const std::optional<Resource>& memory) { self.memory = memory.value_or(Resource()); },
          nb::for_setter(nb::arg().none()))
      .def("_index", select_from, nb::arg().none(), nb::arg().none())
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
  module.def("new_array", new_array, nb::arg().none(), nb::arg().none(), nb::arg(), nb::arg().none());
  module.def("host_view", host_view);
  module.def("copy_array", copy_array, WithoutGil());
  module.def("convert_array", convert_array, WithoutGil());
  module.def("seed_random_states", seed_random_states, WithoutGil());
}

}  // namespace kukri::python
