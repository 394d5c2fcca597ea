#include "compiler/ufunc/copies.hpp"

#include <numeric>

#include "compiler/ufunc/launcher.hpp"
#include "runtime/cuda/device.hpp"
#include "runtime/cuda/queries.hpp"
#include "runtime/launch/stream_order.hpp"
#include "runtime/support/fail.hpp"

namespace kukri::ufunc {
namespace {

using rt::ArrayView;

/// Leaves out the strides of axes with one element, which have no say in the layout.
bool has_strides(const ArrayView& view, const Shape& strides) {
  for (std::size_t axis = 0; axis < strides.size(); ++axis) {
    if (view.shape[axis] != 1 && view.strides[axis] != strides[axis]) return false;
  }
  return true;
}

/// The same shape and order of axes, without gaps. It has no memory yet.
ArrayView packed_like(const ArrayView& model) {
  return {nullptr, model.element, model.shape,
          rt::packed_strides(model.shape, model.strides, model.element.item_size())};
}

/// Whether the elements fill their footprint, in any order of axes.
bool is_dense(const ArrayView& view) {
  return view.is_contiguous(Layout::C) || has_strides(view, packed_like(view).strides);
}

bool overlap(const ArrayView& a, const ArrayView& b) {
  const rt::ByteRange x = a.footprint();
  const rt::ByteRange y = b.footprint();
  return std::less()(x.begin, y.end) && std::less()(y.begin, x.end);
}

bool is_one_copy_of_bytes(const ArrayView& to, const ArrayView& from) {
  return is_dense(to) && has_strides(from, to.strides) && !overlap(to, from);
}

/// The widest integer that every address allows, so that a few kernels serve every dtype.
Type widest_unit(const ArrayView& to, const ArrayView& from) {
  std::int64_t common = to.element.item_size();
  for (const ArrayView* const view : {&to, &from}) {
    common = std::gcd(common, reinterpret_cast<std::intptr_t>(view->data));
    for (const std::int64_t stride : view->strides) common = std::gcd(common, stride);
  }
  for (const Scalar unit : {Scalar::UInt64, Scalar::UInt32, Scalar::UInt16}) {
    if (common % byte_size(unit) == 0) return unit;
  }
  return Scalar::UInt8;
}

/// The units of each element become one more axis.
ArrayView in_units(ArrayView view, Type unit) {
  view.shape.push_back(view.element.item_size() / unit.item_size());
  view.strides.push_back(unit.item_size());
  view.element = unit;
  return view;
}

Operand on_device(ArrayView view) {
  view.readonly = false;
  return Operand(values::make<values::Array>(std::move(view), std::shared_ptr<const void>(), true));
}

void copy_by_kernel(rt::Device& device, const ArrayView& to, const ArrayView& from, rt::Stream stream) {
  const Type unit = widest_unit(to, from);
  convert_array(device, in_units(to, unit), in_units(from, unit), stream);
}

ArrayView field_of(ArrayView records, const Field& field) {
  const Shape strides = rt::contiguous_strides(field.shape, field.type.item_size(), Layout::C);
  records.data += field.offset;
  records.element = field.type;
  records.shape.insert(records.shape.end(), field.shape.begin(), field.shape.end());
  records.strides.insert(records.strides.end(), strides.begin(), strides.end());
  return records;
}

/// Between host arrays. As NumPy does, it leaves the gaps in records, where a view's parent has its other fields.
void copy_fields(const ArrayView& to, const ArrayView& from) {
  if (!to.element.is(TypeKind::Record)) return rt::copy_elements(to, from);
  for (const Field& field : to.element.fields()) copy_fields(field_of(to, field), field_of(from, field));
}

/// A packed array in host memory of its own.
struct HostBuffer {
  explicit HostBuffer(const ArrayView& model)
      : memory(std::make_unique_for_overwrite<std::byte[]>(model.bytes())), array{packed_like(model)} {
    array.view.data = memory.get();
  }

  std::unique_ptr<std::byte[]> memory;
  LocatedArray array;
};

bool owns_stream(const rt::Device& gpu, rt::Stream stream) {
  return rt::cuda::context_of(stream) == rt::cuda::primary_context(gpu.info().ordinal);
}

/// The stream may be either GPU's. Each has default streams of its own, which do not wait for the other's.
void queue_between_gpus(const LocatedArray& to, const LocatedArray& from, rt::Stream stream) {
  rt::Device* owner = from.device;
  rt::Device* other = to.device;
  if (!owns_stream(*owner, stream)) std::swap(owner, other);
  rt::order_streams(*other, nullptr, stream);
  owner->copy(to.view.data, from.view.data, to.view.bytes(), stream);
  const std::shared_ptr<void> copied = owner->create_event(false);
  owner->record(copied.get(), stream);
  other->wait(nullptr, copied.get());
}

/// A packed array in a device's memory of its own.
struct Scratch {
  Scratch(const ArrayView& model, rt::Device& device, rt::Stream stream)
      : memory(device.allocate_in_order(model.bytes(), stream)), array{packed_like(model), &device} {
    array.view.data = memory.get();
  }

  std::shared_ptr<std::byte> memory;
  LocatedArray array;
};

void copy_between_gpus(const LocatedArray& to, const LocatedArray& from, rt::Stream stream) {
  rt::Device& sender = *from.device;
  rt::Device& receiver = *to.device;
  const bool is_direct = is_one_copy_of_bytes(to.view, from.view);
  if (is_direct && !rt::is_default(stream)) {
    sender.expose(from.view.data);
    receiver.expose(to.view.data);
    return queue_between_gpus(to, from, stream);
  }
  sender.synchronize();
  receiver.synchronize();
  if (is_direct) {
    receiver.copy(to.view.data, from.view.data, to.view.bytes(), nullptr);
    return receiver.synchronize_stream(nullptr);
  }
  const Scratch sent(from.view, sender, nullptr);
  copy_array(sent.array, from, nullptr);
  sender.synchronize_stream(nullptr);
  const Scratch received(sent.array.view, receiver, nullptr);
  receiver.copy(received.array.view.data, sent.array.view.data, from.view.bytes(), nullptr);
  copy_array(to, received.array, nullptr);
  receiver.synchronize_stream(nullptr);
}

}  // namespace

void convert_array(rt::Device& device, const ArrayView& to, const ArrayView& from, rt::Stream stream) {
  // Never destroyed, since the driver may be gone by then.
  static auto* const launcher = new Launcher(Options());
  launcher->copy({device, stream}, on_device(to), on_device(from));
}

void copy_array(const LocatedArray& to, const LocatedArray& from, rt::Stream stream) {
  if (to.view.shape != from.view.shape || to.view.element.item_size() != from.view.element.item_size())
    fail(ErrorKind::Value, "a copy needs arrays of one shape and one size of element");
  if (to.device == nullptr && from.device == nullptr) fail(ErrorKind::Value, "a copy needs an array on a device");
  if (to.view.bytes() == 0) return;
  rt::Device& device = to.device != nullptr ? *to.device : *from.device;
  if (from.device == nullptr && !is_dense(from.view)) {
    const HostBuffer packed(to.view);
    rt::copy_elements(packed.array.view, from.view);
    copy_array(to, packed.array, stream);
  } else if (to.device == nullptr && !is_dense(to.view)) {
    const HostBuffer landing(from.view);
    copy_array(landing.array, from, stream);
    device.synchronize_stream(stream);
    copy_fields(to.view, landing.array.view);
  } else if (from.device != nullptr && from.device != &device) {
    copy_between_gpus(to, from, stream);
  } else if (is_one_copy_of_bytes(to.view, from.view)) {
    device.copy(to.view.data, from.view.data, to.view.bytes(), stream);
  } else if (to.device == from.device && !overlap(to.view, from.view)) {
    copy_by_kernel(device, to.view, from.view, stream);
  } else {
    // Through packed memory. It has the layout of an array on the host, so that a kernel is needed only on the device.
    const Scratch between(from.device == nullptr ? from.view : to.view, device, stream);
    copy_array(between.array, from, stream);
    copy_array(to, between.array, stream);
  }
}

}  // namespace kukri::ufunc
