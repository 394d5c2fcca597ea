// From the C API's arguments to a launch's.
#include "compiler/api/handles.hpp"
#include "compiler/values/data.hpp"
#include "runtime/arrays/dlpack.hpp"
#include "runtime/types/ranking.hpp"

namespace kukri::api {
namespace {

constexpr int kDeepestTuple = 64;

template <class T>
const T& data_of(const kukri_argument& argument) {
  return *static_cast<const T*>(required(argument.data, "data"));
}

struct PlacedArray {
  rt::ArrayRef array;
  bool on_device = false;
};

PlacedArray array_of(const kukri_argument& given, Type element) {
  if (given.count < 0 || given.count > rt::kMaxRank)
    fail(ErrorKind::Value, "an array cannot have {} dimensions", given.count);
  const auto rank = static_cast<std::size_t>(given.count);
  const rt::ArrayRef array{static_cast<std::byte*>(const_cast<void*>(given.data)),
                           element,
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
  void add(const kukri_value& value) {
    add(value.value);
    if (!value.contract.is(TypeKind::None)) packed.types.back() = bind_functions(value.contract, packed.types.back());
  }
  void add(Number number) { packed.add(number); }
  void add_struct(Type record, const void* bytes) { packed.add_packed(record.placed(true, true), bytes); }
  Type match(Type record, std::size_t position, bool is_nested) {
    return layouts.match(record, is_nested ? std::nullopt : std::optional(first + position));
  }
  void add(const PlacedArray& placed) {
    placed.on_device ? packed.add_device_array(placed.array) : packed.add_host_array(placed.array.view());
  }
  void group(int count) { packed.group(count); }

  jit::Kernel& kernel;
  Layouts& layouts;
  std::size_t first;
  rt::Arguments& packed;
};

struct UfuncSink {
  void add(const values::Value& value) { values.push_back(value); }
  void add(const kukri_value& value) { add(value.value); }
  static void add_struct(Type /*record*/, const void* /*bytes*/) {
    fail(ErrorKind::Type, "a ufunc takes structs only in arrays");
  }
  static Type match(Type record, std::size_t /*position*/, bool /*is_nested*/) { return record; }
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
  Reader(const rt::DeviceInfo& device, Sink& sink) : device_(device), sink_(sink) {}

  void read_all(std::span<const kukri_argument> given, const values::Function& callee) {
    for (position_ = 0; position_ < given.size(); ++position_) {
      try {
        read(given[position_], 0);
      } catch (const CompileError&) {
        throw;
      } catch (const Error& error) {
        fail(error.kind(), "argument {} of {}(): {}", position_ + 1, callee.name(), error.what());
      }
    }
  }

 private:
  void read(const kukri_argument& argument, int depth) {
    switch (argument.kind) {
      case KUKRI_NONE: sink_.add(values::Value()); break;
      case KUKRI_NUMBER: read_element(element_of(argument, depth), required(argument.data, "data")); break;
      case KUKRI_HOST_ARRAY:
      case KUKRI_DEVICE_ARRAY: sink_.add(array_of(argument, element_of(argument, depth))); break;
      case KUKRI_DLPACK: sink_.add(tensor_of(argument, device_, strides_)); break;
      case KUKRI_TUPLE: read_tuple(argument, depth); break;
      case KUKRI_VALUE: sink_.add(data_of<kukri_value>(argument)); break;
      default: fail(ErrorKind::Value, "{} is no kind of argument", argument.kind);
    }
  }

  void read_tuple(const kukri_argument& tuple, int depth) {
    if (tuple.count < 0) fail(ErrorKind::Value, "a tuple cannot have {} members", tuple.count);
    if (depth >= kDeepestTuple) fail(ErrorKind::Value, "tuples are nested past the limit of {}", kDeepestTuple);
    for (int i = 0; i < tuple.count; ++i) read((&data_of<kukri_argument>(tuple))[i], depth + 1);
    sink_.group(tuple.count);
  }

  Type element_of(const kukri_argument& argument, int depth) {
    const Type type = type_of(argument.dtype);
    return type.is_number() ? type : sink_.match(type, position_, depth > 0);
  }

  void read_element(Type type, const void* bytes) {
    type.is_number() ? sink_.add(Number::load(type.scalar(), bytes)) : sink_.add_struct(type, bytes);
  }

  std::size_t position_ = 0;
  const rt::DeviceInfo& device_;
  Sink& sink_;
  rt::dlpack::Axes strides_;
};

bool add_plain(const kukri_argument& given, rt::Arguments& packed) {
  if (given.dtype < KUKRI_BOOL || given.dtype > KUKRI_COMPLEX128 || given.data == nullptr) return false;
  const auto scalar = static_cast<Scalar>(given.dtype - KUKRI_BOOL);
  if (given.kind == KUKRI_NUMBER) return packed.add_plain_number(scalar, given.data);
  return given.kind == KUKRI_DEVICE_ARRAY && given.count >= 0 && given.shape != nullptr && given.strides == nullptr &&
         packed.add_plain_array(scalar, given.data, std::span(given.shape, given.count), given.readonly != 0);
}

/// Whether a launch is all that a kernel needs it for.
bool is_data(const values::Value& value) {
  if (const auto* const tuple = value.as<values::Tuple>()) return std::ranges::all_of(tuple->items, is_data);
  if (const auto* const array = value.as<values::Array>()) return array->description().element.is_number();
  return value.is<values::None>() || value.is<Number>() || value.is<values::Int>() || value.is<double>() ||
         value.is<bool>();
}

/// What is malformed is left for the Reader to report.
void add_guests(Guests& guests, Given given, int depth) {
  for (const kukri_argument& each : given) {
    if (each.data == nullptr) continue;
    if (each.kind == KUKRI_TUPLE && each.count > 0 && depth < kDeepestTuple)
      add_guests(guests, Given(&data_of<kukri_argument>(each), each.count), depth + 1);
    if (each.kind != KUKRI_VALUE || is_data(data_of<kukri_value>(each).value)) continue;
    for (const std::shared_ptr<Source>& source : data_of<kukri_value>(each).sources) guests.push_back(source.get());
  }
}

}  // namespace

bool pack_plain(Given given, rt::Arguments& packed) {
  return std::ranges::all_of(given, [&](const kukri_argument& each) { return add_plain(each, packed); });
}

Guests guests_in(Given given, const Program& host) {
  Guests guests;
  add_guests(guests, given, 0);
  std::erase(guests, host.source.get());
  std::ranges::sort(guests);
  guests.erase(std::ranges::unique(guests).begin(), guests.end());
  return guests;
}

void pack(jit::Kernel& kernel, Layouts& layouts, const rt::DeviceInfo& device, Given given, std::size_t first,
          rt::Arguments& packed) {
  KernelSink sink{kernel, layouts, first, packed};
  Reader(device, sink).read_all(given, *kernel.function());
}

values::Values operands_of(kukri_ufunc& ufunc, const rt::DeviceInfo& device, Given given) {
  UfuncSink sink;
  Reader(device, sink).read_all(given, *ufunc.runner.ufunc().function);
  return std::move(sink.values);
}

}  // namespace kukri::api
