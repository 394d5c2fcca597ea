#include "runtime/api/device.hpp"

#include "runtime/api/errors.hpp"
#include "runtime/cuda/device.hpp"

namespace kukri::api {

static_assert(static_cast<int>(Target::Cuda) == KUKRI_TARGET_CUDA && static_cast<int>(Target::Cpu) == KUKRI_TARGET_CPU);

rt::Device& device_of(const kukri_device* handle) {
  if (std::string_view(required(handle, "device")->release) != KUKRI_VERSION)
    fail(ErrorKind::Value, "this device was opened by kukri {}, and this is kukri " KUKRI_VERSION, handle->release);
  return handle->device;
}

Launch launch_of(const kukri_launch* launch) {
  const auto& [grid, block, shared_bytes, stream] = *required(launch, "launch");
  return {{grid[0], grid[1], grid[2]}, {block[0], block[1], block[2]}, shared_bytes, stream};
}

namespace {

template <class Allocate>
kukri_error* allocate(kukri_device* device, std::size_t bytes, void** address, Allocate from) {
  return guarded([&] {
    void*& made = result(address, "address");
    if (bytes > PTRDIFF_MAX) fail(ErrorKind::Value, "a size of {} bytes does not fit 63 bits", bytes);
    const std::shared_ptr<std::byte> memory = from(device_of(device));
    const std::lock_guard lock(device->mutex);
    if (memory) device->allocations[memory.get()] = memory;
    made = memory.get();
  });
}

}  // namespace
}  // namespace kukri::api

using namespace kukri;
using namespace kukri::api;

const char* kukri_version() { return KUKRI_VERSION; }

kukri_error* kukri_device_open(kukri_target target, std::int32_t ordinal, kukri_device** device) {
  return guarded([&] {
    kukri_device*& made = result(device, "device");
    if (target < KUKRI_TARGET_AUTO || target > KUKRI_TARGET_CPU) fail(ErrorKind::Value, "{} is no target", target);
    made = new kukri_device{KUKRI_VERSION, rt::open_device(static_cast<Target>(target), ordinal)};
  });
}

kukri_error* kukri_device_adopt(void* context, kukri_device** device) {
  return guarded([&] {
    kukri_device*& made = result(device, "device");
    const auto handle = static_cast<rt::cuda::ContextHandle>(required(context, "context"));
    made = new kukri_device{KUKRI_VERSION, rt::cuda::adopt_context(handle)};
  });
}

void kukri_device_free(kukri_device* device) { delete device; }

kukri_target kukri_device_target(const kukri_device* device) {
  return device != nullptr ? static_cast<kukri_target>(device->device.info().target) : KUKRI_TARGET_AUTO;
}

const char* kukri_device_name(const kukri_device* device) {
  return device != nullptr ? device->device.info().name.c_str() : "";
}

kukri_error* kukri_device_synchronize(kukri_device* device) {
  return guarded([&] { device_of(device).synchronize(); });
}

kukri_error* kukri_device_drain(kukri_device* device) {
  return guarded([&] { device_of(device).drain(true); });
}

kukri_error* kukri_memory_allocate(kukri_device* device, std::size_t bytes, void** address) {
  return allocate(device, bytes, address, [bytes](rt::Device& owner) { return owner.allocate(bytes); });
}

kukri_error* kukri_memory_allocate_in(kukri_device* device, std::size_t bytes, void* stream, void** address) {
  return allocate(device, bytes, address, [=](rt::Device& owner) -> std::shared_ptr<std::byte> {
    const std::shared_ptr<std::byte> memory = owner.allocate_in_order(bytes, stream);
    if (!memory) return nullptr;
    owner.note_use(memory.get(), stream);
    // A device that refuses is lost, and its next call says so.
    return {memory.get(), [&owner, memory, stream](std::byte* start) {
              kukri_error_free(guarded([&] { owner.note_use(start, stream); }));
            }};
  });
}

kukri_error* kukri_memory_allocate_pinned(kukri_device* device, std::size_t bytes, void** address) {
  return allocate(device, bytes, address,
                  [bytes](rt::Device& owner) { return owner.allocate(bytes, rt::MemoryKind::Pinned); });
}

void kukri_memory_free(kukri_device* device, void* address) {
  if (device == nullptr) return;
  decltype(device->allocations)::node_type memory;  // It is dropped after the lock is released.
  const std::lock_guard lock(device->mutex);
  memory = device->allocations.extract(address);
}

kukri_error* kukri_memory_trim(kukri_device* device) {
  return guarded([&] { device_of(device).trim(); });
}

kukri_error* kukri_memory_copy(kukri_device* device, void* to, const void* from, std::size_t bytes, void* stream) {
  return guarded([&] {
    rt::Device& owner = device_of(device);
    if (bytes > 0) owner.copy(required(to, "to"), required(from, "from"), bytes, stream);
    owner.synchronize_stream(stream);
  });
}

kukri_error* kukri_memory_copy_async(kukri_device* device, void* to, const void* from, std::size_t bytes,
                                     void* stream) {
  return guarded([&] {
    rt::Device& owner = device_of(device);
    if (bytes > 0) owner.copy(required(to, "to"), required(from, "from"), bytes, stream);
  });
}
