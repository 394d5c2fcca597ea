#include "runtime/cpu/device.hpp"

#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstring>
#include <utility>

#include "runtime/arrays/allocations.hpp"
#include "runtime/cpu/block.hpp"
#include "runtime/cpu/launches.hpp"
#include "runtime/cpu/strips.hpp"
#include "runtime/cpu/thread_pool.hpp"
#include "runtime/support/cores.hpp"
#include "runtime/support/fail.hpp"
#include "runtime/support/fork.hpp"

namespace kukri::rt::cpu {
namespace {

/// A forked child has none of the streams' threads, and its parent's exceptions are not its own, so it starts anew.
std::atomic<Launches*> current = nullptr;
[[maybe_unused]] const int registered = pthread_atfork(nullptr, nullptr, [] { current = nullptr; });

Launches& launches() {
  Launches* existing = current;
  if (existing != nullptr) return *existing;
  auto made = std::make_unique<Launches>();
  return current.compare_exchange_strong(existing, made.get()) ? *made.release() : *existing;
}

Streams& streams() { return launches().streams(); }

template <class Work>
void in_turn(Stream stream, Work work) {
  streams().is_clear(stream) ? work() : streams().enqueue(stream, std::move(work));
}

void wait_for(Stream stream) {
  launches().await([stream] { streams().wait_for(stream); });
}

/// What must be free on the launching thread's stack; 0 if any thread's will do.
std::size_t stack_needed(const KernelImage& image) {
  constexpr std::size_t kSlight = std::size_t{8} << 10;
  constexpr std::size_t kForCalls = std::size_t{64} << 10;
  // One recursion may take 1 MiB, and several may nest.
  if (std::ranges::count(image.failure_sites, "RecursionError", &FailureSite::exception) > 0)
    return kWorkerStackBytes / 2;
  const auto arrays = static_cast<std::size_t>(image.local_bytes);
  return arrays > kSlight ? 2 * arrays + kForCalls : 0;
}

class CpuKernel final : public LoadedKernel {
 public:
  CpuKernel(std::shared_ptr<const KernelImage> image, const DeviceInfo& device)
      : image_(std::move(image)), stack_bytes_(stack_needed(*image_)), cores_(device.processors) {
    const std::int64_t max_threads = image_->max_threads > 0 ? image_->max_threads : device.max_threads;
    resources_ = {0, image_->shared_bytes, image_->local_bytes, image_->constant_bytes, max_threads, cores_};
  }

  const KernelResources& resources() const override { return resources_; }
  int resident_blocks(std::int64_t, std::int64_t) const override { return std::max(1, kMaxResidentBlocks / cores_); }

  void launch(const Launch& launch, std::span<std::uint64_t> words) override {
    std::vector<std::uint64_t> all(words.begin(), words.end());
    const Launch blocks = image_->inner_axis < 0 ? launch : cut_into_strips(launch, image_->inner_axis, cores_, all);
    launches().start(image_, stack_bytes_, launch.stream, make_grid(*image_, blocks, std::move(all), cores_));
  }

 private:
  std::shared_ptr<const KernelImage> image_;
  std::size_t stack_bytes_;
  int cores_;
  KernelResources resources_;
};

/// The place in a stream where an event was recorded.
struct Mark {
  std::atomic<bool> is_reached = false;
  std::chrono::steady_clock::time_point time;
};

void wait_for(const std::shared_ptr<Mark>& mark) {
  if (mark) launches().await([&] { streams().wait_for(mark->is_reached); });
}

struct CpuEvent {
  explicit CpuEvent(bool timing) : timing(timing) {}

  /// Null until it is recorded.
  std::shared_ptr<Mark> latest() {
    const std::lock_guard lock(mutex);
    return mark;
  }

  const bool timing;
  ShortMutex mutex;
  std::shared_ptr<Mark> mark;
};

CpuEvent& event_at(Event event) { return *static_cast<CpuEvent*>(event); }

class CpuDevice final : public Device {
 public:
  const DeviceInfo& info() const override { return info_; }

  MemoryInfo memory_info() override {
    const auto bytes = [](int pages) { return static_cast<std::size_t>(sysconf(pages) * sysconf(_SC_PAGESIZE)); };
    return {bytes(_SC_AVPHYS_PAGES), bytes(_SC_PHYS_PAGES)};
  }

  std::shared_ptr<std::byte> allocate(std::size_t bytes, MemoryKind) override {
    if (bytes == 0) return nullptr;
    // A GPU rounds sizes up too, and programs that run a little past an array's end get by on that.
    std::shared_ptr<std::byte> memory = allocate_aligned(std::max(bytes, (bytes + 255) / 256 * 256));
    return allocations_.track({memory.get(), [memory](std::byte*) { streams().keep(memory); }}, bytes);
  }

  std::shared_ptr<std::byte> pin(void* host, std::size_t bytes) override {
    const auto unpin = [](std::byte*) { streams().finish(); };
    return allocations_.track({static_cast<std::byte*>(host), unpin}, bytes);
  }

  // As on a GPU, a copy has finished with memory that is not the device's by the time it returns.
  void copy(void* to, const void* from, std::size_t bytes, Stream stream) override {
    if (bytes == 0) return;
    if (streams().is_clear(stream) || !allocations_.contain(to, bytes)) {
      wait_for(stream);
      std::memmove(to, from, bytes);
    } else if (allocations_.contain(from, bytes)) {
      streams().enqueue(stream, [=] { std::memmove(to, from, bytes); });
    } else {
      const std::shared_ptr<std::byte> staged = allocate_aligned(bytes);
      std::memcpy(staged.get(), from, bytes);
      streams().enqueue(stream, [=] { std::memcpy(to, staged.get(), bytes); });
    }
  }

  void fill(void* to, std::uint8_t value, std::size_t bytes, Stream stream) override {
    if (bytes > 0) in_turn(stream, [=] { std::memset(to, value, bytes); });
  }

  std::shared_ptr<void> create_stream() override {
    const auto handle = std::make_shared<char>();
    return {handle.get(), [handle](void*) {
              launches().forget_stream(handle.get());
              streams().keep(handle);  // So that no new stream gets its address, and its queue with that.
            }};
  }

  void add_callback(Stream stream, std::function<void(int)> callback) override {
    streams().enqueue(stream, [callback = std::move(callback)] { callback(0); });
  }

  std::shared_ptr<void> create_event(bool timing) override { return std::make_shared<CpuEvent>(timing); }

  void record(Event event, Stream stream) override {
    const auto mark = std::make_shared<Mark>();
    in_turn(stream, [mark] {
      mark->time = std::chrono::steady_clock::now();
      mark->is_reached = true;
    });
    const std::lock_guard lock(event_at(event).mutex);
    event_at(event).mark = mark;
  }

  void wait(Stream stream, Event event) override {
    launches().follow_others(stream);
    const std::shared_ptr<Mark> mark = event_at(event).latest();
    if (mark && !mark->is_reached) streams().enqueue(stream, [mark] { streams().hold_until(mark->is_reached); });
  }

  bool is_done(Event event) override {
    const std::shared_ptr<Mark> mark = event_at(event).latest();
    return !mark || mark->is_reached;
  }

  double elapsed_ms(Event start, Event end) override {
    const std::shared_ptr<Mark> first = event_at(start).latest();
    const std::shared_ptr<Mark> last = event_at(end).latest();
    if (!event_at(start).timing || !event_at(end).timing || !first || !last) {
      fail(ErrorKind::Device, "elapsed time needs two events that were made for timing and have been recorded");
    }
    wait_for(first);
    wait_for(last);
    return std::chrono::duration<double, std::milli>(last->time - first->time).count();
  }

  void synchronize() override {
    wait_for(nullptr);
    launches().report({Awaited::Device});
  }

  void synchronize_stream(Stream stream) override {
    wait_for(stream);
    report_stream(stream);
  }

  void synchronize_event(Event event) override {
    wait_for(event_at(event).latest());
    launches().report({Awaited::Event});
  }

  void report_stream(Stream stream) override { launches().report({Awaited::OneStream, stream}); }

  bool has_waiting_launch() override { return launches().has_waiting_launch(); }

  void drain(bool waits) override {
    if (waits) wait_for(nullptr);
    launches().report({Awaited::DeviceForAllThreads});
  }

  std::unique_ptr<LoadedKernel> load(std::shared_ptr<const KernelImage> image) override {
    return std::make_unique<CpuKernel>(std::move(image), info_);
  }

 private:
  DeviceInfo info_{.name = "CPU", .processors = core_count()};
  Allocations allocations_;
};

}  // namespace

Device& open_device() {
  static auto* const device = new CpuDevice;
  return *device;
}

}  // namespace kukri::rt::cpu
