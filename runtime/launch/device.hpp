// What the runtime needs from a GPU or from the CPU that stands in for one.
#pragma once

#include <cstdint>
#include <functional>
#include <kukri/launch.hpp>
#include <memory>
#include <span>
#include <string>

#include "runtime/launch/image.hpp"

namespace kukri::rt {

struct DeviceInfo {
  Target target = Target::Cpu;
  int ordinal = 0;
  std::string name;
  int architecture = 0;    ///< 90 for sm_90; 0 on the CPU.
  int driver_version = 0;  ///< 13000 for CUDA 13.0; 0 on the CPU.
  int processors = 1;
  // The CPU target keeps these defaults, which are an H100's.
  std::int64_t max_threads = 1024;
  Dim3 max_block = {1024, 1024, 64};
  Dim3 max_grid = {0x7FFFFFFF, 65535, 65535};
  std::int64_t max_shared_bytes = 232448;
};

enum class MemoryKind {
  Device,
  Pinned,   ///< Host memory that the device can also address.
  Managed,  ///< Moves between host and device on demand.
};

/// Who may know an allocation's address.
enum class Reach : std::uint8_t { Kukri, Process, OtherProcesses };

struct MemoryInfo {
  std::size_t free = 0, total = 0;
};

struct KernelResources {
  int registers = 0;
  std::int64_t shared_bytes = 0, local_bytes = 0, constant_bytes = 0;
  std::int64_t max_threads = 0;
  int processors = 1;  ///< The device's.
};

using Stream = void*;
using Event = void*;

/// The driver has two handles for the legacy default stream, and a third for each thread's own default stream.
inline bool is_legacy(Stream stream) { return reinterpret_cast<std::uintptr_t>(stream) <= 1; }
inline bool is_per_thread(Stream stream) { return reinterpret_cast<std::uintptr_t>(stream) == 2; }
inline bool is_default(Stream stream) { return is_legacy(stream) || is_per_thread(stream); }

class LoadedKernel {
 public:
  virtual ~LoadedKernel() = default;

  virtual const KernelResources& resources() const = 0;
  /// How many blocks of this size one multiprocessor runs at once.
  virtual int resident_blocks(std::int64_t threads, std::int64_t shared_bytes) const = 0;
  /// The shape has passed check_shape() and check_resources().
  virtual void launch(const Launch& launch, std::span<std::uint64_t> words) = 0;
};

/// Every method may be called from any thread, and throws Error when the device refuses.
class Device {
 public:
  virtual ~Device() = default;

  virtual const DeviceInfo& info() const = 0;
  virtual MemoryInfo memory_info() = 0;

  /// The memory is dropped with the last copy of the pointer, even if queued work still uses it. That never waits for a
  /// GPU. Zero bytes give a null pointer.
  virtual std::shared_ptr<std::byte> allocate(std::size_t bytes, MemoryKind kind = MemoryKind::Device) = 0;
  /// For memory that only this device's launches, copies and fills use, in any stream. It can be used again sooner,
  /// and soonest by work in `stream`.
  virtual std::shared_ptr<std::byte> allocate_in_order(std::size_t bytes, Stream /*stream*/) { return allocate(bytes); }
  /// Call before other code learns an address in such memory. It may wait for the memory's last owner.
  virtual void expose(const void* /*address*/, Reach /*reach*/ = Reach::Process) {}
  /// Or, if that code works in one stream, call this before its first use and after its last.
  virtual void note_use(const void* /*address*/, Stream /*stream*/) {}
  /// Gives the system all memory that has been dropped. It may wait for the device.
  virtual void trim() {}
  /// Pins host memory for as long as the result lives; the result is its address on the device.
  virtual std::shared_ptr<std::byte> pin(void* host, std::size_t bytes) = 0;
  /// Queues a copy between any two of host and device.
  virtual void copy(void* to, const void* from, std::size_t bytes, Stream stream) = 0;
  virtual void fill(void* to, std::uint8_t value, std::size_t bytes, Stream stream) = 0;

  virtual std::shared_ptr<void> create_stream() = 0;
  /// Calls a function, which must not throw, on another thread once the stream's work so far is done. Later work waits
  /// for it. It is given 0, or the driver's error, and cannot use a GPU.
  virtual void add_callback(Stream stream, std::function<void(int)> callback) = 0;
  /// Whether its work is being recorded as a graph, rather than run.
  virtual bool is_capturing(Stream /*stream*/) { return false; }
  virtual std::shared_ptr<void> create_event(bool timing) = 0;
  virtual void record(Event event, Stream stream) = 0;
  virtual void wait(Stream stream, Event event) = 0;
  virtual bool is_done(Event event) = 0;
  virtual double elapsed_ms(Event start, Event end) = 0;

  /// These wait, then throw KernelError if a launch has raised that the caller is to hear of: see origins.cpp.
  virtual void synchronize() = 0;
  virtual void synchronize_stream(Stream stream) = 0;
  virtual void synchronize_event(Event event) = 0;
  /// The same, for a caller that knows how far the stream has come, and does not wait unless there is an exception.
  virtual void report_stream(Stream stream) = 0;
  /// Like synchronize(), but for the launches of every thread. Each call throws one exception.
  virtual void drain(bool waits) = 0;
  /// Whether a kernel that may wait is queued or running.
  virtual bool has_waiting_launch() = 0;

  /// On a GPU this waits for the kernels that are running, and so do launches meanwhile.
  virtual std::unique_ptr<LoadedKernel> load(std::shared_ptr<const KernelImage> image) = 0;

  /// It is given null if the device refuses the code.
  using Receiver = std::function<void(std::unique_ptr<LoadedKernel>)>;
  /// For code that launches can do without. A GPU puts the load off until it holds nothing up: see cuda/lulls.hpp.
  virtual void offer(std::shared_ptr<const KernelImage> image, const Receiver& receive) {
    receive(load(std::move(image)));
  }
  /// Loads all that has been put off. Unless it may wait, it does so only if the device is idle.
  virtual void load_offers(bool /*may_wait*/) {}
};

/// Turns Auto into Cuda or Cpu. A driver that is present but broken is an error.
Target resolve_target(Target target);

/// Why there is no GPU to use; empty if there is one.
std::string why_no_gpu();

/// What to tell the user if this target means the CPU only for want of a GPU; otherwise empty.
std::string fallback_note(Target target);

int device_count(Target target);

/// Devices are opened once and live as long as the process.
Device& open_device(Target target = Target::Auto, int ordinal = 0);

/// These throw an Error that names the limit: if no kernel can be launched in this shape, and if this one cannot.
void check_shape(const Launch& launch, const DeviceInfo& device);
void check_resources(const Launch& launch, const DeviceInfo& device, const KernelImage& image,
                     const LoadedKernel& kernel);

}  // namespace kukri::rt
