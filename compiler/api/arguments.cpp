// From the C API's arguments to a launch's.
#include "compiler/api/handles.hpp"

namespace kukri::api {
namespace {

static_assert(static_cast<int>(Scalar::Complex128) + KUKRI_BOOL == KUKRI_COMPLEX128);

constexpr int kDeepestTuple = 64;

/// DLPack's DLTensor, whose layout is the same in every version.
struct Tensor {
  enum Place : std::int32_t { kCpu = 1, kCuda = 2, kPinned = 3, kManaged = 13 };
  enum Code : std::uint8_t { kInt = 0, kUnsigned = 1, kFloat = 2, kBFloat = 4, kComplex = 5, kBool = 6 };

  std::byte* data;
  std::int32_t place, ordinal;
  std::int32_t rank;
  std::uint8_t code, bits;
  std::uint16_t lanes;
  const std::int64_t* shape;
  const std::int64_t* strides;  ///< In elements.
  std::uint64_t byte_offset;
};

Scalar scalar_of(kukri_dtype dtype) {
  if (dtype < KUKRI_BOOL || dtype > KUKRI_COMPLEX128) fail(ErrorKind::Value, "{} is no dtype", dtype);
  return static_cast<Scalar>(dtype - KUKRI_BOOL);
}

Tensor::Code code_of(Scalar scalar) {
  if (is_integer(scalar)) return is_signed(scalar) ? Tensor::kInt : Tensor::kUnsigned;
  if (is_float(scalar)) return scalar == Scalar::BFloat16 ? Tensor::kBFloat : Tensor::kFloat;
  return is_complex(scalar) ? Tensor::kComplex : Tensor::kBool;
}

Scalar scalar_of(const Tensor& tensor) {
  for (int i = 0; i < kScalarCount && tensor.lanes == 1; ++i) {
    const auto scalar = static_cast<Scalar>(i);
    if (code_of(scalar) == tensor.code && 8 * byte_size(scalar) == tensor.bits) return scalar;
  }
  fail(ErrorKind::Type, "a kernel has no type for DLPack's code {} with {} bits and {} lanes", tensor.code, tensor.bits,
       tensor.lanes);
}

rt::ArrayView view_of(const void* data, Scalar element, int rank, const std::int64_t* shape) {
  if (rank < 0 || rank > rt::kMaxRank) fail(ErrorKind::Value, "an array cannot have {} dimensions", rank);
  if (rank > 0) required(shape, "shape");
  rt::ArrayView view = rt::ArrayView::contiguous(const_cast<void*>(data), element, {shape, shape + rank});
  if (data == nullptr && view.size() > 0) fail(ErrorKind::Value, "it is an array with a null address");
  return view;
}

template <class T>
const T& data_of(const kukri_argument& argument) {
  return *static_cast<const T*>(required(argument.data, "data"));
}

struct PlacedArray {
  rt::ArrayView view;
  bool on_device = false;
};

PlacedArray array_of(const kukri_argument& array) {
  rt::ArrayView view = view_of(array.data, scalar_of(array.dtype), array.count, array.shape);
  if (array.strides != nullptr) view.strides.assign(array.strides, array.strides + array.count);
  view.readonly = array.readonly != 0;
  return {std::move(view), array.kind == KUKRI_DEVICE_ARRAY};
}

PlacedArray tensor_of(const kukri_argument& argument, const rt::DeviceInfo& device) {
  const auto& tensor = data_of<Tensor>(argument);
  rt::ArrayView view = view_of(tensor.data, scalar_of(tensor), tensor.rank, tensor.shape);
  if (view.data != nullptr) view.data += tensor.byte_offset;
  for (int axis = 0; axis < tensor.rank && tensor.strides != nullptr; ++axis) {
    if (__builtin_mul_overflow(tensor.strides[axis], view.element.item_size(), &view.strides[axis]))
      fail(ErrorKind::Value, "the tensor's stride {} is too large", tensor.strides[axis]);
  }
  view.readonly = argument.readonly != 0;
  const bool on_this_gpu =
      tensor.place == Tensor::kCuda && device.target == Target::Cuda && tensor.ordinal == device.ordinal;
  const bool anywhere =
      tensor.place == Tensor::kCpu || tensor.place == Tensor::kPinned || tensor.place == Tensor::kManaged;
  if (!on_this_gpu && !anywhere) {
    fail(ErrorKind::Value, "the tensor is on DLPack's device ({}, {}), which {} cannot address", tensor.place,
         tensor.ordinal, device.name);
  }
  return {std::move(view), tensor.place != Tensor::kCpu};
}

/// Packs straight into a launch's words.
struct KernelSink {
  void add(const eval::Value& value) { kernel.add_argument(packed, value); }
  void add(const PlacedArray& array) {
    array.on_device ? packed.add_device_array(array.view) : packed.add_host_array(array.view);
  }
  void group(int count) { packed.group(count); }

  jit::Kernel& kernel;
  rt::Arguments& packed;
};

struct UfuncSink {
  void add(const eval::Value& value) { values.push_back(value); }
  void add(const PlacedArray& array) {
    add(eval::make<eval::Array>(array.view, std::shared_ptr<const void>(), array.on_device));
  }
  void group(int count) {
    const eval::Value tuple = eval::make<eval::Tuple>(eval::Values(values.end() - count, values.end()));
    values.resize(values.size() - count);
    add(tuple);
  }

  eval::Values values;
};

/// Checks the caller's arguments, and hands them to a sink.
template <class Sink>
class Reader {
 public:
  Reader(Program& program, const rt::DeviceInfo& device, Sink& sink)
      : program_(program), device_(device), sink_(sink) {}

  void read_all(std::span<const kukri_argument> given, const eval::Function& callee) {
    for (std::size_t i = 0; i < given.size(); ++i) {
      try {
        read(given[i], 0);
      } catch (const CompileError&) {
        throw;
      } catch (const Error& error) {
        fail(error.kind(), "argument {} of {}(): {}", i + 1, callee.name(), error.what());
      }
    }
  }

 private:
  void read(const kukri_argument& argument, int depth) {
    switch (argument.kind) {
      case KUKRI_NONE: sink_.add(eval::Value()); break;
      case KUKRI_NUMBER:
        sink_.add(eval::Value(Number::load(scalar_of(argument.dtype), required(argument.data, "data"))));
        break;
      case KUKRI_HOST_ARRAY:
      case KUKRI_DEVICE_ARRAY: sink_.add(array_of(argument)); break;
      case KUKRI_DLPACK: sink_.add(tensor_of(argument, device_)); break;
      case KUKRI_TUPLE: read_tuple(argument, depth); break;
      case KUKRI_VALUE: read_value(data_of<kukri_value>(argument)); break;
      default: fail(ErrorKind::Value, "{} is no kind of argument", argument.kind);
    }
  }

  void read_tuple(const kukri_argument& tuple, int depth) {
    if (tuple.count < 0) fail(ErrorKind::Value, "a tuple cannot have {} members", tuple.count);
    if (depth >= kDeepestTuple) fail(ErrorKind::Value, "tuples are nested past the limit of {}", kDeepestTuple);
    for (int i = 0; i < tuple.count; ++i) read((&data_of<kukri_argument>(tuple))[i], depth + 1);
    sink_.group(tuple.count);
  }

  void read_value(const kukri_value& value) {
    if (value.source != program_.source) {
      const std::lock_guard lock(program_.mutex);
      program_.guests.insert(value.source);
    }
    sink_.add(value.value);
  }

  Program& program_;
  const rt::DeviceInfo& device_;
  Sink& sink_;
};

}  // namespace

void pack(kukri_kernel& kernel, const rt::DeviceInfo& device, std::span<const kukri_argument> given,
          rt::Arguments& packed) {
  KernelSink sink{kernel.kernel, packed};
  Reader(*kernel.program, device, sink).read_all(given, *kernel.kernel.function());
}

eval::Values operands_of(kukri_ufunc& ufunc, const rt::DeviceInfo& device, std::span<const kukri_argument> given) {
  UfuncSink sink;
  Reader(*ufunc.program, device, sink).read_all(given, *ufunc.runner.ufunc().function);
  return std::move(sink.values);
}

}  // namespace kukri::api
