#include "runtime/cuda/device.hpp"

#include <array>
#include <list>

#include "runtime/arrays/allocations.hpp"
#include "runtime/cuda/callbacks.hpp"
#include "runtime/cuda/kernel.hpp"
#include "runtime/cuda/late_frees.hpp"
#include "runtime/cuda/queries.hpp"
#include "runtime/support/background.hpp"
#include "runtime/support/fail.hpp"

namespace kukri::rt::cuda {
namespace {

Address address_of(const void* pointer) { return reinterpret_cast<Address>(pointer); }

DeviceInfo read_info(int ordinal, int handle) {
  const auto attribute = [handle](int which) {
    int value = 0;
    KUKRI_CUDA(cuDeviceGetAttribute, &value, which, handle);
    return value;
  };
  std::array<char, 256> name{};
  KUKRI_CUDA(cuDeviceGetName, name.data(), name.size() - 1, handle);
  int driver_version = 0;
  KUKRI_CUDA(cuDriverGetVersion, &driver_version);
  return {.target = Target::Cuda,
          .ordinal = ordinal,
          .name = name.data(),
          .architecture = 10 * attribute(kCapabilityMajor) + attribute(kCapabilityMinor),
          .driver_version = driver_version,
          .processors = attribute(kMultiprocessorCount),
          .max_threads = attribute(kMaxThreadsPerBlock),
          .max_block = {attribute(kMaxBlockDimX), attribute(kMaxBlockDimY), attribute(kMaxBlockDimZ)},
          .max_grid = {attribute(kMaxGridDimX), attribute(kMaxGridDimY), attribute(kMaxGridDimZ)},
          .max_shared_bytes = attribute(kMaxSharedOptIn)};
}

class CudaDevice final : public Device {
 public:
  explicit CudaDevice(int ordinal, ContextHandle adopted = nullptr) : context_(adopted) {
    KUKRI_CUDA(cuDeviceGet, &handle_, ordinal);
    info_ = read_info(ordinal, handle_);
  }

  const DeviceInfo& info() const override { return info_; }

  MemoryInfo memory_info() override {
    const CurrentContext current(context());
    late_frees_.free_if_safe();
    MemoryInfo memory;
    KUKRI_CUDA(cuMemGetInfo_v2, &memory.free, &memory.total);
    return memory;
  }

  std::shared_ptr<std::byte> allocate(std::size_t bytes, MemoryKind kind) override {
    if (bytes == 0) return nullptr;
    const CurrentContext current(context());
    std::shared_ptr<std::byte> memory = try_allocate(bytes, kind);
    if (!memory && late_frees_.free_now()) memory = try_allocate(bytes, kind);
    if (!memory && kind == MemoryKind::Pinned)
      fail(ErrorKind::Device, "out of memory on the host: {} bytes cannot be pinned", bytes);
    if (!memory) {
      fail(ErrorKind::Device, "out of memory on {}: {} bytes were asked for and {} are free", info_.name, bytes,
           memory_info().free);
    }
    if (kind == MemoryKind::Device) memory = allocations_.track(std::move(memory), bytes);
    return late_frees_.guard(std::move(memory), bytes);
  }

  std::shared_ptr<std::byte> pin(void* host, std::size_t bytes) override {
    if (bytes == 0) return nullptr;
    const CurrentContext current(context());
    KUKRI_CUDA(cuMemHostRegister_v2, host, bytes, kHostRegisterMapped);
    const std::shared_ptr<void> pinned = own(host, [host](const Driver& api) { api.cuMemHostUnregister(host); });
    Address address = 0;
    KUKRI_CUDA(cuMemHostGetDevicePointer_v2, &address, host, 0);
    return {pinned, reinterpret_cast<std::byte*>(address)};
  }

  void copy(void* to, const void* from, std::size_t bytes, Stream stream) override {
    if (bytes == 0) return;
    const CurrentContext current(context());
    KUKRI_CUDA(cuMemcpyAsync, address_of(to), address_of(from), bytes, static_cast<StreamHandle>(stream));
  }

  void fill(void* to, std::uint8_t value, std::size_t bytes, Stream stream) override {
    if (bytes == 0) return;
    const CurrentContext current(context());
    KUKRI_CUDA(cuMemsetD8Async, address_of(to), value, bytes, static_cast<StreamHandle>(stream));
  }

  std::shared_ptr<void> create_stream() override {
    const CurrentContext current(context());
    StreamHandle stream = nullptr;
    KUKRI_CUDA(cuStreamCreate, &stream, 0);
    return own(stream, [this, stream](const Driver& api) {
      failures_.forget_stream(stream);
      api.cuStreamDestroy_v2(stream);
    });
  }

  void add_callback(Stream stream, std::function<void(int)> callback) override {
    const CurrentContext current(context());
    cuda::add_callback(static_cast<StreamHandle>(stream), std::move(callback));
  }

  bool is_capturing(Stream stream) override {
    const CurrentContext current(context());
    return cuda::is_capturing(static_cast<StreamHandle>(stream));
  }

  std::shared_ptr<void> create_event(bool timing) override {
    const CurrentContext current(context());
    EventHandle event = nullptr;
    KUKRI_CUDA(cuEventCreate, &event, timing ? 0 : kEventNoTiming);
    return own(event, [event](const Driver& api) { api.cuEventDestroy_v2(event); });
  }

  void record(Event event, Stream stream) override {
    const CurrentContext current(context());
    KUKRI_CUDA(cuEventRecord, static_cast<EventHandle>(event), static_cast<StreamHandle>(stream));
  }

  void wait(Stream stream, Event event) override {
    const CurrentContext current(context());
    KUKRI_CUDA(cuStreamWaitEvent, static_cast<StreamHandle>(stream), static_cast<EventHandle>(event), 0);
    failures_.follow_others(stream);
  }

  bool is_done(Event event) override {
    const CurrentContext current(context());
    const RelaxedCapture relaxed;  // Otherwise asking would ruin any thread's capture.
    const Result result = driver().cuEventQuery(static_cast<EventHandle>(event));
    if (result != kNotReady) check(result, "cuEventQuery");
    return result == kSuccess;
  }

  double elapsed_ms(Event start, Event end) override {
    const CurrentContext current(context());
    const RelaxedCapture relaxed;
    float milliseconds = 0;
    KUKRI_CUDA(cuEventElapsedTime, &milliseconds, static_cast<EventHandle>(start), static_cast<EventHandle>(end));
    return milliseconds;
  }

  void synchronize() override {
    const CurrentContext current(context());
    KUKRI_CUDA(cuCtxSynchronize);
    after_wait({Awaited::Device});
  }

  void synchronize_stream(Stream stream) override {
    const CurrentContext current(context());
    KUKRI_CUDA(cuStreamSynchronize, static_cast<StreamHandle>(stream));
    after_wait({Awaited::OneStream, stream});
  }

  void synchronize_event(Event event) override {
    const CurrentContext current(context());
    KUKRI_CUDA(cuEventSynchronize, static_cast<EventHandle>(event));
    after_wait({Awaited::Event});
  }

  void report_stream(Stream stream) override {
    const CurrentContext current(context());
    failures_.report_after_wait({Awaited::OneStream, stream});
  }

  bool has_waiting_launch() override { return gate_.has_waiting_launch(); }

  void drain(bool waits) override {
    if (context_ == nullptr) return;
    const CurrentContext current(context());
    if (waits) KUKRI_CUDA(cuCtxSynchronize);
    after_wait({Awaited::DeviceForAllThreads});
  }

  std::unique_ptr<LoadedKernel> load(std::shared_ptr<const KernelImage> image) override {
    return load_kernel(std::move(image), LoadAs::Module, info_, context(), failures_, gate_);
  }

  void load_when_safe(const void* owner, std::shared_ptr<const KernelImage> image, const Receiver& receive) override {
    gate_.submit(owner, [this, image = std::move(image), receive] {
      try {
        receive(load_kernel(image, LoadAs::Library, info_, context(), failures_, gate_));
      } catch (const std::exception&) {
        receive(nullptr);
      }
    });
  }

  void retry_loads() override { gate_.retry(); }
  void cancel_loads(const void* owner) override { gate_.cancel(owner); }

  /// A context takes hundreds of megabytes, so listing devices does not make one.
  ContextHandle context() {
    if (context_ == nullptr) {
      ContextHandle primary = nullptr;
      KUKRI_CUDA(cuDevicePrimaryCtxRetain, &primary, handle_);  // Threads that race here get the same one.
      context_ = primary;
    }
    return context_;
  }

  bool owns(const void* address) { return allocations_.contain(address, 1); }

 private:
  /// Null if there is no room.
  std::shared_ptr<std::byte> try_allocate(std::size_t bytes, MemoryKind kind) {
    if (kind == MemoryKind::Pinned) {
      void* host = nullptr;
      const Result pinned = driver().cuMemHostAlloc(&host, bytes, kHostAllocPortable | kHostAllocMapped);
      if (pinned == kOutOfMemory) return nullptr;
      check(pinned, "cuMemHostAlloc");
      return own(static_cast<std::byte*>(host), [host](const Driver& api) { api.cuMemFreeHost(host); });
    }
    Address address = 0;
    const Result result = kind == MemoryKind::Managed ? driver().cuMemAllocManaged(&address, bytes, kAttachGlobal)
                                                      : driver().cuMemAlloc_v2(&address, bytes);
    if (result == kOutOfMemory) return nullptr;
    check(result, kind == MemoryKind::Managed ? "cuMemAllocManaged" : "cuMemAlloc_v2");
    return own(reinterpret_cast<std::byte*>(address), [address](const Driver& api) { api.cuMemFree_v2(address); });
  }

  void after_wait(Awaited awaited) {
    late_frees_.free_if_safe();
    failures_.report_after_wait(awaited);
  }

  template <class T, class Free>
  std::shared_ptr<T> own(T* resource, Free free) {
    return {resource, [era = Era(context()), free](T*) { release(era, free); }};
  }

  int handle_ = 0;
  DeviceInfo info_;
  std::atomic<ContextHandle> context_ = nullptr;
  Failures failures_;
  LoadGate gate_;
  LateFrees late_frees_{gate_};
  Allocations allocations_;  // Those of the kind Device.
};

struct OpenDevices {
  ShortMutex mutex;
  std::map<int, CudaDevice> by_ordinal;
};

OpenDevices& opened() {
  static auto* const instance = new OpenDevices;
  return *instance;
}

}  // namespace

int device_count() {
  int count = 0;
  KUKRI_CUDA(cuDeviceGetCount, &count);
  return count;
}

Device& open_device(int ordinal) {
  std::map<int, CudaDevice>& devices = opened().by_ordinal;
  const std::lock_guard lock(opened().mutex);
  if (!devices.contains(ordinal) && (ordinal < 0 || ordinal >= device_count())) {
    fail(ErrorKind::Value, "there is no GPU {}: the driver finds {}, numbered from 0", ordinal, device_count());
  }
  return devices.try_emplace(ordinal, ordinal).first->second;
}

std::vector<Device*> open_devices() {
  std::vector<Device*> all;
  const std::lock_guard lock(opened().mutex);
  for (auto& [ordinal, device] : opened().by_ordinal) all.push_back(&device);
  return all;
}

Device& adopt_context(ContextHandle context) {
  static ShortMutex& mutex = *new ShortMutex;
  // A destroyed context's address may come back as another's, so no device is ever reused.
  static auto* const devices = new std::list<CudaDevice>;
  const CurrentContext current(context);
  int wanted = 0;
  KUKRI_CUDA(cuCtxGetDevice, &wanted);
  for (int ordinal = 0; ordinal < device_count(); ++ordinal) {
    int handle = 0;
    KUKRI_CUDA(cuDeviceGet, &handle, ordinal);
    const std::lock_guard lock(mutex);
    if (handle == wanted) return devices->emplace_back(ordinal, context);
  }
  fail(ErrorKind::Device, "the context belongs to none of the driver's devices");
}

ContextHandle primary_context(int ordinal) { return static_cast<CudaDevice&>(open_device(ordinal)).context(); }

std::optional<int> ordinal_of(const void* address) {
  for (Device* const device : open_devices()) {
    if (static_cast<CudaDevice*>(device)->owns(address)) return device->info().ordinal;
  }
  int type = 0;
  int is_managed = 0;
  int ordinal = 0;
  std::array names = {kPointerMemoryType, kPointerIsManaged, kPointerOrdinal};
  std::array<void*, 3> values = {&type, &is_managed, &ordinal};
  KUKRI_CUDA(cuPointerGetAttributes, names.size(), names.data(), values.data(), address_of(address));
  if (type != kDeviceMemory || is_managed != 0) return std::nullopt;
  return ordinal;
}

std::string assemble(int ordinal, const std::string& ptx) {
  const CurrentContext current(primary_context(ordinal));
  return assemble_in_current_context(ptx);
}

void release(const Era& era, const std::function<void(const Driver&)>& call) noexcept {
  static const char owner = 0;
  try {
    if (is_in_callback()) return run_in_background(&owner, [era, call] { release(era, call); });
    if (era.is_over()) return;  // The handle or the address may be something else's by now.
    const CurrentContext current(era.context());
    const RelaxedCapture relaxed;
    call(driver());
  } catch (const Error&) {
    return;
  }
}

}  // namespace kukri::rt::cuda
