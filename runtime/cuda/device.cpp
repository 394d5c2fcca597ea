#include "runtime/cuda/device.hpp"

#include <array>
#include <list>

#include "runtime/cuda/callbacks.hpp"
#include "runtime/cuda/kernel.hpp"
#include "runtime/cuda/queries.hpp"
#include "runtime/support/background.hpp"
#include "runtime/support/fail.hpp"

namespace kukri::rt::cuda {
namespace {

constexpr std::size_t kSlightShare = 64;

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
    Holdings& held = holdings();
    MemoryInfo memory;
    KUKRI_CUDA(cuMemGetInfo_v2, &memory.free, &memory.total);
    // Whoever asks may be about to let another library allocate.
    if (held.pool.held_bytes() > memory.free / kSlightShare) {
      if (!is_trim_deferred_.exchange(true)) {
        held.lulls.defer([this, &held] {
          is_trim_deferred_ = false;
          held.pool.trim();
        });
      }
      held.lulls.take_if_idle();
      KUKRI_CUDA(cuMemGetInfo_v2, &memory.free, &memory.total);
    }
    memory.free += held.pool.held_bytes();
    return memory;
  }

  std::shared_ptr<std::byte> allocate(std::size_t bytes, MemoryKind kind) override {
    return allocate_or_refuse(bytes, kind, std::nullopt);
  }

  std::shared_ptr<std::byte> allocate_in_order(std::size_t bytes, Stream stream) override {
    return allocate_or_refuse(bytes, MemoryKind::Device, static_cast<StreamHandle>(stream));
  }

  void expose(const void* address, Reach reach) override {
    const CurrentContext current(context());
    holdings().pool.expose(address_of(address), reach);
  }

  void note_use(const void* address, Stream stream) override {
    const CurrentContext current(context());
    const std::uint64_t word = address_of(address);
    holdings().pool.use(static_cast<StreamHandle>(stream), {&word, 1}, [] {});
  }

  void trim() override {
    const CurrentContext current(context());
    holdings().lulls.force();
    holdings().pool.trim();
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
    auto* const handle = static_cast<StreamHandle>(stream);
    Holdings& held = holdings();
    held.pool.use(handle, std::array<std::uint64_t, 2>{address_of(to), address_of(from)}, [&] {
      if (!held.copier.copy(to, from, bytes, handle))
        KUKRI_CUDA(cuMemcpyAsync, address_of(to), address_of(from), bytes, handle);
    });
  }

  void fill(void* to, std::uint8_t value, std::size_t bytes, Stream stream) override {
    if (bytes == 0) return;
    const CurrentContext current(context());
    auto* const handle = static_cast<StreamHandle>(stream);
    const std::uint64_t word = address_of(to);
    holdings().pool.use(handle, {&word, 1}, [&] { KUKRI_CUDA(cuMemsetD8Async, word, value, bytes, handle); });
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
    holdings().fences.keep_closed();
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
    wait_for_device();
    failures_.report_after_wait({Awaited::Device});
  }

  void synchronize_stream(Stream stream) override {
    const CurrentContext current(context());
    if (is_legacy(stream)) holdings().fences.close();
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

  bool has_waiting_launch() override {
    Holdings* const held = holdings_;
    if (held == nullptr || held->era.is_over()) return false;
    const CurrentContext current(context());
    return held->lulls.has_waiter();
  }

  void drain(bool waits) override {
    if (context_ == nullptr) return;
    const CurrentContext current(context());
    if (waits) KUKRI_CUDA(cuCtxSynchronize);
    failures_.report_after_wait({Awaited::DeviceForAllThreads});
  }

  std::unique_ptr<LoadedKernel> load(std::shared_ptr<const KernelImage> image) override {
    const CurrentContext current(context());
    return load_kernel(std::move(image), nullptr, info_, holdings(), failures_);
  }

  void offer(std::shared_ptr<const KernelImage> image, const Receiver& receive) override {
    const CurrentContext current(context());
    Holdings& held = holdings();
    held.lulls.defer([this, &held, compiled = compile_ahead(*image, held.era), image, receive] {
      try {
        receive(load_kernel(image, compiled, info_, held, failures_));
        held.lulls.note_load(*image);
      } catch (const std::exception&) {
        receive(nullptr);
      }
    });
  }

  void load_offers(bool may_wait) override {
    const CurrentContext current(context());
    may_wait ? holdings().lulls.force() : holdings().lulls.take_if_idle();
  }

  /// A context takes hundreds of megabytes, so listing devices does not make one.
  ContextHandle context() {
    if (context_ == nullptr) {
      ContextHandle primary = nullptr;
      KUKRI_CUDA(cuDevicePrimaryCtxRetain, &primary, handle_);  // Threads that race here get the same one.
      context_ = primary;
    }
    return context_;
  }

  bool owns(const void* address) {
    Holdings* const held = holdings_;
    return held != nullptr && held->pool.is_device_memory(address_of(address));
  }

 private:
  /// The context must be current.
  Holdings& holdings() {
    Holdings* known = holdings_.load(std::memory_order_acquire);
    if (known != nullptr && !known->era.is_over()) return *known;
    auto made = std::make_unique<Holdings>(context());
    is_trim_deferred_ = false;
    return holdings_.compare_exchange_strong(known, made.get()) ? *made.release() : *known;
  }

  std::shared_ptr<std::byte> allocate_or_refuse(std::size_t bytes, MemoryKind kind,
                                                std::optional<StreamHandle> stream) {
    if (bytes == 0) return nullptr;
    const CurrentContext current(context());
    if (std::shared_ptr<std::byte> memory = holdings().pool.allocate(bytes, kind, stream)) return memory;
    if (kind == MemoryKind::Pinned)
      fail(ErrorKind::Device, "out of memory on the host: {} bytes cannot be pinned", bytes);
    fail(ErrorKind::Device, "out of memory on {}: {} bytes were asked for and {} are free", info_.name, bytes,
         memory_info().free);
  }

  void wait_for_device() {
    Holdings& held = holdings();
    held.fences.close();
    held.pool.wait_for_device([] { KUKRI_CUDA(cuCtxSynchronize); });
    held.fences.have_all_passed();  // Memory that is dropped from now on need not carry them.
    held.lulls.after_wait();
  }

  void after_wait(Awaited awaited) {
    holdings().lulls.take_if_idle();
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
  std::atomic<Holdings*> holdings_ = nullptr;
  std::atomic<bool> is_trim_deferred_ = false;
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
  return place_of(address).ordinal;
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
