#include "python/native/packer.hpp"

#include <unordered_map>

#include "compiler/source/limits.hpp"
#include "runtime/arrays/dlpack.hpp"
#include "runtime/support/fail.hpp"

namespace kukri::python {

/// How the objects of one class become arguments. kukri._bridge.arguments.classify() chooses, once for each class.
struct Converter {
  enum Kind : std::uint8_t {
    Other,
    Array,
    NumpyArray,
    NumpyNumber,
    Bool,
    Int,
    Float,
    Tuple,
    Value,
    Cupy,
    Torch,
    Compound
  };

  Kind kind = Other;
  Type type;                  ///< A NumPy number's, or the name and labels of a tuple.
  nb::handle current_stream;  ///< CuPy's or PyTorch's function.
  const DLPackExchangeAPI* exchange = nullptr;
};

namespace {

constexpr int kDeepestTuple = 64;
constexpr const char* kIsReadOnly =
    "that is read-only, as JAX's arrays and the copies that DLPack makes are; write to an array of your own";
constexpr const char* kIsTracked =
    "whose tensor requires grad, and autograd cannot follow a kernel; pass its detach(), or launch under no_grad()";

const DLPackExchangeAPI* exchange_api_of(nb::handle type) {
  constexpr const char* kName = "dlpack_exchange_api";
  const nb::object capsule = nb::getattr(type, "__dlpack_c_exchange_api__", nb::none());
  if (PyCapsule_IsValid(capsule.ptr(), kName) == 0) return nullptr;
  const auto* const api = static_cast<const DLPackExchangeAPI*>(PyCapsule_GetPointer(capsule.ptr(), kName));
  if (api->header.version.major != DLPACK_MAJOR_VERSION) return nullptr;
  return api->dltensor_from_py_object_no_sync != nullptr ? api : nullptr;
}

/// An entry goes with its class, before another can take that address.
const Converter& converter_for(nb::handle type) {
  static auto* const converters = new std::unordered_map<PyObject*, Converter>;
  if (const auto found = converters->find(type.ptr()); found != converters->end()) return found->second;
  const nb::object answer = helper("kukri._bridge.arguments", "classify")(type);
  const Converter converter{static_cast<Converter::Kind>(nb::cast<int>(answer[0])),
                            nb::cast<std::optional<Type>>(answer[1]).value_or(Type()), nb::object(answer[2]).release(),
                            exchange_api_of(type)};
  const auto forget = [key = type.ptr()](nb::handle reference) {
    converters->erase(key);
    reference.dec_ref();
  };
  nb::weakref(type, nb::cpp_function(forget)).release();
  return converters->try_emplace(type.ptr(), converter).first->second;
}

struct Names {
  static const Names& get() {
    static const Names names;
    return names;
  }
  static PyObject* intern(const char* text) { return PyUnicode_InternFromString(text); }

  PyObject *data = intern("data"), *ptr = intern("ptr"), *device_id = intern("device_id"), *dtype = intern("dtype");
  PyObject *shape = intern("shape"), *strides = intern("strides"), *stride = intern("stride");
  PyObject *data_ptr = intern("data_ptr"), *get_device = intern("get_device"), *is_conj = intern("is_conj");
  PyObject *is_neg = intern("is_neg"), *c_contiguous = intern("_c_contiguous");
  PyObject* requires_grad = intern("requires_grad");
};

struct Autograd {
  /// No lock guards it, since importing may release the GIL. Two threads would store the same functions.
  static const Autograd& get() {
    static Autograd functions;
    if (!functions.mark_changed) {
      functions = {helper("kukri._bridge.arguments", "autograd_is_recording").release(),
                   helper("kukri._bridge.arguments", "mark_changed").release()};
    }
    return functions;
  }

  nb::handle is_recording, mark_changed;
};

nb::object call_method(nb::handle object, PyObject* name) {
  PyObject* const result = PyObject_CallMethodNoArgs(object.ptr(), name);
  if (result == nullptr) throw nb::python_error();
  return nb::steal(result);
}

std::span<std::int64_t> read_axes(nb::handle tuple, rt::dlpack::Axes& room) {
  if (!PyTuple_Check(tuple.ptr())) fail(ErrorKind::Type, "an array's shape and strides must be tuples");
  const auto rank = static_cast<std::size_t>(PyTuple_GET_SIZE(tuple.ptr()));
  check_rank(rank);
  for (std::size_t i = 0; i < rank; ++i) room[i] = nb::cast<std::int64_t>(nb::handle(PyTuple_GET_ITEM(tuple.ptr(), i)));
  return {room.data(), rank};
}

/// The last launch's vectors, which the next one takes over for their capacity. The GIL guards them.
struct Spare {
  static Spare& get() {
    static auto* const spare = new Spare;
    return *spare;
  }

  rt::Arguments arguments;
  std::vector<rt::Stream> producers;
  std::vector<Watched> watched;
};

/// The position of the argument that a word is part of.
std::size_t argument_at(std::span<const Type> types, std::size_t word) {
  std::size_t position = 0;
  while (word >= types[position].parts().size()) word -= types[position++].parts().size();
  return position;
}

[[noreturn]] void refuse_device(int ordinal, const rt::Device& device) {
  fail(ErrorKind::Value, "an array is on GPU {0}, but the launch is on GPU {1}; launch inside `with cuda.gpus[{0}]:`",
       ordinal, device.info().ordinal);
}

}  // namespace

Packer::Packer(nb::handle dispatcher, jit::Kernel& kernel, rt::Device* device)
    : arguments(std::move(Spare::get().arguments)),
      producers(std::move(Spare::get().producers)),
      dispatcher_(dispatcher),
      kernel_(kernel),
      device_(device),
      watched_(std::move(Spare::get().watched)) {}

Packer::~Packer() {
  arguments.clear();
  producers.clear();
  watched_.clear();
  Spare::get() = {std::move(arguments), std::move(producers), std::move(watched_)};
}

void Packer::add(nb::handle object) {
  const Converter& converter = converter_for(object.type());
  switch (converter.kind) {
    case Converter::Array:
      if (!nb::inst_ready(object)) fail(ErrorKind::Type, "a device array was never initialised");
      return add_array(*nb::inst_ptr<Array>(object));
    case Converter::NumpyArray: return arguments.add_host_array(numpy_array(object).view());
    // A NumPy scalar's bytes follow its header.
    case Converter::NumpyNumber: return arguments.add(Number::load(converter.type.scalar(), object.ptr() + 1));
    case Converter::Bool: return arguments.add({Scalar::Bool, {object.is(Py_True) ? 1U : 0U, 0}});
    case Converter::Int: return add_integer(object);
    case Converter::Float: return arguments.add(Number::of(PyFloat_AS_DOUBLE(object.ptr())));
    case Converter::Tuple: return add_tuple(object, converter.type);
    case Converter::Value: return kernel_.add_argument(arguments, *nb::inst_ptr<values::Value>(object));
    case Converter::Cupy: return add_cupy_array(object, converter);
    case Converter::Torch: return add_tensor(object, converter);
    case Converter::Compound: return add_compound(object);
    case Converter::Other: return add_adapted(object);
  }
}

void Packer::add_call(PyObject* const* objects, std::size_t positional, PyObject* keywords) {
  if (keywords == nullptr) {
    for (std::size_t i = 0; i < positional; ++i) add(objects[i]);
    kernel_.complete(arguments);
  } else {
    add_with_keywords(objects, positional, keywords);
  }
  // As in Numba, an integer is an address where the one declared signature has a pointer.
  const std::vector<Signature>& declared = kernel_.function()->signatures;
  if (declared.size() != 1 || declared.front().parameters.size() != arguments.types.size()) return;
  for (std::size_t i = 0; i < arguments.types.size(); ++i) {
    const Type wanted = declared.front().parameters[i];
    Type& given = arguments.types[i];
    if (wanted.is(TypeKind::Pointer) && (given.is(Scalar::Int64) || given.is(Scalar::UInt64))) given = wanted;
  }
}

void Packer::add_with_keywords(PyObject* const* objects, std::size_t positional, PyObject* keywords) {
  std::vector<Name> names;
  for (const nb::handle name : nb::borrow<nb::tuple>(keywords)) names.emplace_back(nb::cast<std::string>(name));
  const values::Function& function = *kernel_.function();
  const auto bound = values::bind_arguments(*function.definition, positional, names);
  if (const std::string* const fault = std::get_if<std::string>(&bound)) throw Error(ErrorKind::Type, *fault);
  for (std::size_t i = 0; i < function.parameter_count(); ++i) {
    const std::vector<std::size_t>& given = std::get<0>(bound)[i].arguments;
    for (const std::size_t index : given) add(objects[index]);
    const std::optional<values::Value>& fallback = function.defaults[i];
    if (given.empty() && fallback) kernel_.add_argument(arguments, *fallback);
  }
}

void Packer::add_integer(nb::handle object) {
  int overflow = 0;
  const std::int64_t value = PyLong_AsLongLongAndOverflow(object.ptr(), &overflow);
  overflow == 0 ? arguments.add(Number::of(value)) : add_adapted(object);
}

void Packer::add_tuple(nb::handle tuple, Type model) {
  const auto items = nb::borrow<nb::tuple>(tuple);
  if (items.size() > limits::kTupleMembers)
    fail(ErrorKind::Type, "a tuple of {} members is past the limit of {}; pass an array", items.size(),
         limits::kTupleMembers);
  if (++depth_ > kDeepestTuple) fail(ErrorKind::Type, "tuples are nested deeper than the limit of {}", kDeepestTuple);
  for (const nb::handle item : items) add(item);
  --depth_;
  model.name().empty() ? arguments.group(items.size()) : arguments.group(items.size(), model);
}

// It is a pair: the type without its members, and those.
void Packer::add_compound(nb::handle compound) {
  const nb::tuple items = nb::borrow<nb::tuple>(compound)[1];
  if (++depth_ > kDeepestTuple)
    fail(ErrorKind::Type, "an argument holds itself, or objects nested deeper than the limit of {}", kDeepestTuple);
  for (const nb::handle item : items) {
    nb::isinstance<values::Value>(item) ? kernel_.add_attribute(arguments, *nb::inst_ptr<values::Value>(item))
                                        : add(item);
  }
  --depth_;
  arguments.group(items.size(), nb::cast<Type>(nb::borrow<nb::tuple>(compound)[0]));
}

void Packer::add_array(const Array& array) {
  const std::size_t first = arguments.words.size();
  if (array.device == nullptr) {
    arguments.add_host_array(array.view);
    arguments.host_arrays.back().copy_in = array.copy_in;
    arguments.host_arrays.back().copy_out = array.copy_out;
  } else {
    if (array.device != device_ && device_ != nullptr && !array.is_portable)
      refuse_device(array.device->info().ordinal, *device_);
    arguments.add_device_array(array.view);
  }
  if (array.producer) add_producer(*array.producer);
  Type& type = arguments.types.back();
  if (array.is_record) {
    type = type.element().placed(type.readonly(), type.aligned());
  } else if (type.readonly()) {
    // As in Numba, its type suits a signature such as `float32[:]`. Only a kernel that writes it is refused.
    type = Type::array(type.element(), type.rank(), type.layout(), false, type.aligned());
    watch(first, {kIsReadOnly});
  }
}

// Both libraries offer __cuda_array_interface__ and __dlpack__, but building either takes longer than a launch.
void Packer::add_cupy_array(nb::handle object, const Converter& converter) {
  const Names& names = Names::get();
  const nb::object memory = nb::getattr(object, names.data);
  rt::dlpack::Axes shape;
  rt::dlpack::Axes strides;
  rt::ArrayRef array{reinterpret_cast<std::byte*>(nb::cast<std::uintptr_t>(nb::getattr(memory, names.ptr))),
                     element_for(nb::getattr(object, names.dtype)), read_axes(nb::getattr(object, names.shape), shape)};
  if (!nb::getattr(object, names.c_contiguous, nb::none()).is(Py_True))
    array.strides = read_axes(nb::getattr(object, names.strides), strides);
  add_foreign_array(array, nb::cast<int>(nb::getattr(memory, names.device_id)), "a CuPy array");
  if (std::exchange(asked_, &converter) != &converter)
    add_producer(nb::cast<std::uintptr_t>(nb::getattr(converter.current_stream(), names.ptr)));
}

/// Returns false, having done nothing, unless this is an ordinary tensor on a GPU.
bool Packer::add_exchanged(nb::handle object, const Converter& converter) {
  DLTensor tensor{};
  if (converter.exchange->dltensor_from_py_object_no_sync(object.ptr(), &tensor) != 0) {
    PyErr_Clear();
    return false;
  }
  const auto [place, ordinal] = tensor.device;
  if (place != kDLCUDA) return false;
  rt::dlpack::Axes strides;
  const rt::ArrayRef array = rt::dlpack::array_of(tensor, strides);
  if (array.element.is_complex()) return false;  // DLPack cannot say that it is lazily conjugated.
  add_foreign_array(array, ordinal, "a PyTorch tensor");
  if (std::exchange(asked_, &converter) == &converter) return true;
  void* stream = nullptr;
  if (converter.exchange->current_work_stream(place, ordinal, &stream) != 0) throw nb::python_error();
  add_producer(reinterpret_cast<std::uintptr_t>(stream));
  return true;
}

void Packer::add_tensor(nb::handle object, const Converter& converter) {
  const std::size_t first = arguments.words.size();
  if (converter.exchange == nullptr || !add_exchanged(object, converter)) add_by_methods(object, converter);
  // No protocol tells that `x.conj().imag` is negated lazily. Asking takes time, and such a tensor skips the real
  // parts.
  const Type type = arguments.types.back();
  if (!type.is(TypeKind::Array)) return;
  const bool is_tracked = nb::getattr(object, Names::get().requires_grad, nb::none()).is(Py_True) &&
                          Autograd::get().is_recording().is(Py_True);
  watch(first, {is_tracked ? kIsTracked : nullptr, object});
  const auto extents = std::span(arguments.words).subspan(first + 1, type.rank());
  const bool may_skip = type.layout() == Layout::Any || std::ranges::count(extents, 1) == type.rank();
  if (may_skip && call_method(object, Names::get().is_neg).is(Py_True))
    fail(ErrorKind::Type, "a kernel cannot take a lazily negated tensor; call resolve_neg() first");
}

void Packer::add_by_methods(nb::handle object, const Converter& converter) {
  const Names& names = Names::get();
  const nb::object where = call_method(object, names.get_device);
  const int ordinal = nb::cast<int>(where);
  if (ordinal < 0) return add_adapted(object);
  const Type element = element_for(nb::getattr(object, names.dtype));
  if (element.is_complex() && call_method(object, names.is_conj).is(Py_True))
    fail(ErrorKind::Type, "a kernel cannot take a lazily conjugated tensor; call resolve_conj() first");
  rt::dlpack::Axes shape;
  rt::dlpack::Axes room;
  const std::span<std::int64_t> strides = read_axes(call_method(object, names.stride), room);
  for (std::int64_t& stride : strides) stride *= element.item_size();
  auto* const data = reinterpret_cast<std::byte*>(nb::cast<std::uintptr_t>(call_method(object, names.data_ptr)));
  add_foreign_array({data, element, read_axes(nb::getattr(object, names.shape), shape), strides}, ordinal,
                    "a PyTorch tensor");
  if (std::exchange(asked_, &converter) != &converter)
    add_producer(nb::cast<std::uintptr_t>(converter.current_stream(where)));
}

void Packer::add_foreign_array(const rt::ArrayRef& array, int ordinal, std::string_view library) {
  if (device_ != nullptr && device_->info().target == Target::Cpu)
    fail(ErrorKind::Type, "the CPU target cannot take {} that is on a GPU; copy it to the host", library);
  if (device_ != nullptr && array.data != nullptr && ordinal != device_->info().ordinal)
    refuse_device(ordinal, *device_);
  arguments.add_device_array(array);
}

void Packer::add_adapted(nb::handle object) {
  const nb::object replacement = dispatcher_.attr("_adapt")(object);
  adapted_.push_back(replacement);
  add(replacement);
}

void Packer::watch(std::size_t word, const Watched& array) {
  arguments.watched.push_back(word);
  watched_.push_back(array);
}

void Packer::check_writes(const rt::Specialization& specialization) {
  if (watched_.empty()) return;
  if (arguments.types != specialization.signature) arguments.convert_to(specialization.signature);
  for (std::size_t i = 0; i < watched_.size(); ++i) {
    const std::size_t word = arguments.watched[i];
    watched_[i].is_written = specialization.outline->written[word];
    if (!watched_[i].is_written || watched_[i].refusal == nullptr) continue;
    fail(ErrorKind::Type, "'{}' can write to its argument {}, an array {}", specialization.outline->name,
         argument_at(arguments.types, word) + 1, watched_[i].refusal);
  }
}

void Packer::report_writes() const {
  for (const Watched& array : watched_) {
    if (array.is_written && array.refusal == nullptr) Autograd::get().mark_changed(array.tensor);
  }
}

void Packer::add_producer(std::uintptr_t stream) {
  if (std::ranges::count(producers, stream_at(stream)) == 0) producers.push_back(stream_at(stream));
}

}  // namespace kukri::python
