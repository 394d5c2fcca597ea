// From the C API's arguments to a launch's.
#include "compiler/api/handles.hpp"
#include "runtime/arrays/dlpack.hpp"

namespace kukri::api {
namespace {

static_assert(static_cast<int>(Scalar::Complex128) + KUKRI_BOOL == KUKRI_COMPLEX128);

constexpr int kDeepestTuple = 64;

Scalar scalar_of(kukri_dtype dtype) {
  if (dtype < KUKRI_BOOL || dtype > KUKRI_COMPLEX128) fail(ErrorKind::Value, "{} is no dtype", dtype);
  return static_cast<Scalar>(dtype - KUKRI_BOOL);
}

template <class T>
const T& data_of(const kukri_argument& argument) {
  return *static_cast<const T*>(required(argument.data, "data"));
}

struct PlacedArray {
  rt::ArrayRef array;
  bool on_device = false;
};

PlacedArray array_of(const kukri_argument& given) {
  if (given.count < 0 || given.count > rt::kMaxRank)
    fail(ErrorKind::Value, "an array cannot have {} dimensions", given.count);
  const auto rank = static_cast<std::size_t>(given.count);
  const rt::ArrayRef array{static_cast<std::byte*>(const_cast<void*>(given.data)),
                           scalar_of(given.dtype),
                           {rank > 0 ? required(given.shape, "shape") : nullptr, rank},
                           {given.strides, given.strides != nullptr ? rank : 0},
                           given.readonly != 0};
  array.validate();
  return {array, given.kind == KUKRI_DEVICE_ARRAY};
}

PlacedArray tensor_of(const kukri_argument& argument, const rt::DeviceInfo& device, rt::dlpack::Axes& strides) {
  const auto& tensor = data_of<DLTensor>(argument);
  rt::ArrayRef array = rt::dlpack::array_of(tensor, strides);
  array.readonly = argument.readonly != 0;
  const auto [place, ordinal] = tensor.device;
  const bool on_this_gpu = place == kDLCUDA && device.target == Target::Cuda && ordinal == device.ordinal;
  const bool anywhere = place == kDLCPU || place == kDLCUDAHost || place == kDLCUDAManaged;
  if (!on_this_gpu && !anywhere) {
    fail(ErrorKind::Value, "the tensor is on DLPack's device ({}, {}), which {} cannot address",
         static_cast<int>(place), ordinal, device.name);
  }
  return {array, place != kDLCPU};
}

/// Packs straight into a launch's words.
struct KernelSink {
  void add(const values::Value& value) { kernel.add_argument(packed, value); }
  void add(Number number) { packed.add(number); }
  void add(const PlacedArray& placed) {
    placed.on_device ? packed.add_device_array(placed.array) : packed.add_host_array(placed.array.view());
  }
  void group(int count) { packed.group(count); }

  jit::Kernel& kernel;
  rt::Arguments& packed;
};

struct UfuncSink {
  void add(const values::Value& value) { values.push_back(value); }
  void add(const PlacedArray& placed) {
    add(values::make<values::Array>(placed.array.view(), std::shared_ptr<const void>(), placed.on_device));
  }
  void group(int count) {
    const values::Value tuple = values::make<values::Tuple>(values::Values(values.end() - count, values.end()));
    values.resize(values.size() - count);
    add(tuple);
  }

  values::Values values;
};

/// Checks the caller's arguments, and hands them to a sink.
template <class Sink>
class Reader {
 public:
  Reader(Program& program, const rt::DeviceInfo& device, Sink& sink)
      : program_(program), device_(device), sink_(sink) {}

  void read_all(std::span<const kukri_argument> given, const values::Function& callee) {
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
      case KUKRI_NONE: sink_.add(values::Value()); break;
      case KUKRI_NUMBER: sink_.add(Number::load(scalar_of(argument.dtype), required(argument.data, "data"))); break;
      case KUKRI_HOST_ARRAY:
      case KUKRI_DEVICE_ARRAY: sink_.add(array_of(argument)); break;
      case KUKRI_DLPACK: sink_.add(tensor_of(argument, device_, strides_)); break;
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
  rt::dlpack::Axes strides_;
};

/// A short cut for real numbers and aligned device arrays in C order. Returns false at anything else, or at any fault.
bool pack_plain(const kukri_argument& given, rt::Arguments& packed) {
  if (given.dtype < KUKRI_BOOL || given.dtype > KUKRI_COMPLEX128 || given.data == nullptr) return false;
  const auto scalar = static_cast<Scalar>(given.dtype - KUKRI_BOOL);
  if (given.kind == KUKRI_NUMBER) return packed.add_plain_number(scalar, given.data);
  return given.kind == KUKRI_DEVICE_ARRAY && given.count >= 0 && given.shape != nullptr && given.strides == nullptr &&
         packed.add_plain_array(scalar, given.data, std::span(given.shape, given.count), given.readonly != 0);
}

}  // namespace

void pack(kukri_kernel& kernel, const rt::DeviceInfo& device, std::span<const kukri_argument> given,
          rt::Arguments& packed) {
  if (std::ranges::all_of(given, [&](const kukri_argument& each) { return pack_plain(each, packed); })) return;
  packed.clear();
  KernelSink sink{kernel.kernel, packed};
  Reader(*kernel.program, device, sink).read_all(given, *kernel.kernel.function());
}

values::Values operands_of(kukri_ufunc& ufunc, const rt::DeviceInfo& device, std::span<const kukri_argument> given) {
  UfuncSink sink;
  Reader(*ufunc.program, device, sink).read_all(given, *ufunc.runner.ufunc().function);
  return std::move(sink.values);
}

}  // namespace kukri::api
