// From the C API's arguments to a launch's.
#include "compiler/jit/api/handles.hpp"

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

class Packer {
 public:
  Packer(kukri_kernel& kernel, const rt::DeviceInfo& device, rt::Arguments& packed)
      : kernel_(kernel), device_(device), packed_(packed) {}

  void add(const kukri_argument& argument, int depth) {
    switch (argument.kind) {
      case KUKRI_NONE: packed_.types.emplace_back(); break;
      case KUKRI_NUMBER: packed_.add(Number::load(scalar_of(argument.dtype), required(argument.data, "data"))); break;
      case KUKRI_HOST_ARRAY:
      case KUKRI_DEVICE_ARRAY: add_array(argument); break;
      case KUKRI_DLPACK: add_tensor(data_of<Tensor>(argument), argument.readonly != 0); break;
      case KUKRI_TUPLE: add_tuple(argument, depth); break;
      case KUKRI_VALUE: add_value(data_of<kukri_value>(argument)); break;
      default: fail(ErrorKind::Value, "{} is no kind of argument", argument.kind);
    }
  }

 private:
  template <class T>
  static const T& data_of(const kukri_argument& argument) {
    return *static_cast<const T*>(required(argument.data, "data"));
  }

  void add_array(const kukri_argument& array) {
    rt::ArrayView view = view_of(array.data, scalar_of(array.dtype), array.count, array.shape);
    if (array.strides != nullptr) view.strides.assign(array.strides, array.strides + array.count);
    view.readonly = array.readonly != 0;
    array.kind == KUKRI_HOST_ARRAY ? packed_.add_host_array(view) : packed_.add_device_array(view);
  }

  void add_tensor(const Tensor& tensor, bool readonly) {
    rt::ArrayView view = view_of(tensor.data, scalar_of(tensor), tensor.rank, tensor.shape);
    if (view.data != nullptr) view.data += tensor.byte_offset;
    for (int axis = 0; axis < tensor.rank && tensor.strides != nullptr; ++axis) {
      if (__builtin_mul_overflow(tensor.strides[axis], view.element.item_size(), &view.strides[axis]))
        fail(ErrorKind::Value, "the tensor's stride {} is too large", tensor.strides[axis]);
    }
    view.readonly = readonly;
    if (tensor.place == Tensor::kCpu) return packed_.add_host_array(view);
    const bool on_this_gpu =
        tensor.place == Tensor::kCuda && device_.target == Target::Cuda && tensor.ordinal == device_.ordinal;
    if (!on_this_gpu && tensor.place != Tensor::kPinned && tensor.place != Tensor::kManaged) {
      fail(ErrorKind::Value, "the tensor is on DLPack's device ({}, {}), which {} cannot address", tensor.place,
           tensor.ordinal, device_.name);
    }
    packed_.add_device_array(view);
  }

  void add_tuple(const kukri_argument& tuple, int depth) {
    if (tuple.count < 0) fail(ErrorKind::Value, "a tuple cannot have {} members", tuple.count);
    if (depth >= kDeepestTuple) fail(ErrorKind::Value, "tuples are nested past the limit of {}", kDeepestTuple);
    for (int i = 0; i < tuple.count; ++i) add((&data_of<kukri_argument>(tuple))[i], depth + 1);
    packed_.group(tuple.count);
  }

  void add_value(const kukri_value& value) {
    Program& program = *kernel_.program;
    if (value.source != program.source) {
      const std::lock_guard lock(program.mutex);
      program.guests.insert(value.source);
    }
    kernel_.kernel.add_argument(packed_, value.value);
  }

  kukri_kernel& kernel_;
  const rt::DeviceInfo& device_;
  rt::Arguments& packed_;
};

}  // namespace

void pack(kukri_kernel& kernel, const rt::DeviceInfo& device, std::span<const kukri_argument> given,
          rt::Arguments& packed) {
  Packer packer(kernel, device, packed);
  for (std::size_t i = 0; i < given.size(); ++i) {
    try {
      packer.add(given[i], 0);
    } catch (const CompileError&) {
      throw;
    } catch (const Error& error) {
      fail(error.kind(), "argument {} of {}(): {}", i + 1, kernel.kernel.function()->name(), error.what());
    }
  }
}

}  // namespace kukri::api
