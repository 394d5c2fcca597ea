// kukri's runtime, for C++: devices, memory and streams. It wraps <kukri/runtime.h>, and every failure is a
// kukri::Error.
//
// Its classes are handles: copies share one object, and any thread may use them.
#pragma once

#if __cplusplus < 202002L
#error "kukri's C++ headers need C++20: compile with -std=c++20, or use its C header, <kukri/runtime.h>"
#else

#include <kukri/runtime.h>

#include <array>
#include <kukri/failures.hpp>
#include <kukri/launch.hpp>
#include <memory>
#include <ranges>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

namespace kukri {

namespace detail {

template <class T>
std::size_t bytes_of(std::size_t count) {
  if (count > PTRDIFF_MAX / sizeof(T)) throw Error(ErrorKind::Value, "the buffer's size does not fit 63 bits");
  return count * sizeof(T);
}

inline kukri_launch to_c(const Launch& launch) {
  const auto& [grid, block, shared_bytes, stream] = launch;
  return {{grid.x, grid.y, grid.z}, {block.x, block.y, block.z}, shared_bytes, stream};
}

}  // namespace detail

class Device {
 public:
  /// A GPU is used through its primary context, as the CUDA runtime uses it.
  explicit Device(Target target = Target::Auto, int ordinal = 0)
      : handle_(detail::own(kukri_device_free, kukri_device_open, static_cast<kukri_target>(target), ordinal)) {}

  /// Uses a CUcontext of the host's own, which must outlive the device and every module launched on it.
  static Device adopt(void* context) { return Device(detail::own(kukri_device_free, kukri_device_adopt, context)); }

  /// Cuda or Cpu.
  Target target() const { return static_cast<Target>(kukri_device_target(handle())); }
  std::string name() const { return kukri_device_name(handle()); }
  /// Waits for every launch, then throws an exception from one that this thread made, or a thread that has ended.
  void synchronize() const { detail::throw_if(kukri_device_synchronize(handle())); }
  /// The same, for the launches of every thread. Each call throws one exception.
  void drain() const { detail::throw_if(kukri_device_drain(handle())); }
  /// Gives the driver the memory that has been dropped and is kept for reuse. It may wait for the GPU.
  void trim() const { detail::throw_if(kukri_memory_trim(handle())); }
  kukri_device* handle() const { return handle_.get(); }

 private:
  explicit Device(std::shared_ptr<kukri_device> handle) : handle_(std::move(handle)) {}

  std::shared_ptr<kukri_device> handle_;
};

/// A place in a stream, which is reached once the work before it is done.
class Event {
 public:
  /// After the work that the stream has been given so far.
  explicit Event(const Device& device, void* stream = nullptr)
      : handle_(detail::own(kukri_event_free, kukri_event_record, device.handle(), stream)) {}

  bool is_done() const {
    std::int32_t answer = 0;
    detail::throw_if(kukri_event_is_done(handle(), &answer));
    return answer != 0;
  }
  void synchronize() const { detail::throw_if(kukri_event_synchronize(handle())); }
  /// It waits for both.
  double milliseconds_since(const Event& start) const {
    double elapsed = 0;
    detail::throw_if(kukri_event_elapsed(start.handle(), handle(), &elapsed));
    return elapsed;
  }
  kukri_event* handle() const { return handle_.get(); }

 private:
  std::shared_ptr<kukri_event> handle_;
};

/// A queue of work. It converts to what launches and copies take, which on a GPU is a CUstream.
class Stream {
 public:
  explicit Stream(const Device& device) : device_(device) {
    void* made = nullptr;
    detail::throw_if(kukri_stream_create(device.handle(), &made));
    handle_.reset(made, [device](void* unused) { kukri_stream_free(device.handle(), unused); });
  }

  operator void*() const { return handle_.get(); }
  Event record() const { return Event(device_, *this); }
  /// Has its later work wait for the event. The host does not wait.
  void wait(const Event& event) const { detail::throw_if(kukri_stream_wait(device_.handle(), *this, event.handle())); }
  /// Waits for its work, and throws if a thread has raised an exception.
  void synchronize() const { detail::throw_if(kukri_stream_synchronize(device_.handle(), *this)); }

 private:
  Device device_;
  std::shared_ptr<void> handle_;
};

/// Host memory that copies can use without waiting. Its elements are not initialised.
template <class T>
  requires std::is_trivially_copyable_v<T>
class PinnedBuffer {
 public:
  PinnedBuffer(const Device& device, std::size_t size) : size_(size) {
    void* address = nullptr;
    detail::throw_if(kukri_memory_allocate_pinned(device.handle(), detail::bytes_of<T>(size), &address));
    memory_.reset(static_cast<T*>(address), [device](T* unused) { kukri_memory_free(device.handle(), unused); });
  }

  T* data() const { return memory_.get(); }
  std::size_t size() const { return size_; }
  T* begin() const { return data(); }
  T* end() const { return data() + size_; }
  T& operator[](std::size_t index) const { return data()[index]; }

 private:
  std::size_t size_;
  std::shared_ptr<T> memory_;
};

/// Device memory for a number of elements.
template <class T>
  requires std::is_trivially_copyable_v<T>
class Buffer {
 public:
  /// The elements are not initialised.
  Buffer(const Device& device, std::size_t size) : device_(device), size_(size) {
    void* address = nullptr;
    detail::throw_if(kukri_memory_allocate(device.handle(), bytes(), &address));
    own(address);
  }

  /// For memory that only this device's launches use, in any stream, and other code in `stream`. It is reused sooner.
  /// The stream must outlive it.
  Buffer(const Device& device, std::size_t size, void* stream) : device_(device), size_(size) {
    void* address = nullptr;
    detail::throw_if(kukri_memory_allocate_in(device.handle(), bytes(), stream, &address));
    own(address);
  }

  /// A copy of a vector, span or the like.
  template <std::ranges::contiguous_range Range>
    requires std::same_as<std::ranges::range_value_t<Range>, T>
  Buffer(const Device& device, const Range& host) : Buffer(device, std::ranges::size(host)) {
    copy(data(), std::ranges::data(host), nullptr);
  }

  T* data() const { return memory_.get(); }
  std::int64_t size() const { return static_cast<std::int64_t>(size_); }

  /// Waits for the stream, and throws if a thread has raised an exception.
  std::vector<T> to_host(void* stream = nullptr) const {
    std::vector<T> host(size_);
    copy(host.data(), data(), stream);
    return host;
  }

  /// These only queue the copy. They have finished with memory that is not pinned by the time that they return.
  void copy_from(std::span<const T> host, void* stream = nullptr) const {
    queue(data(), host.data(), host.size(), stream);
  }
  void copy_to(std::span<T> host, void* stream = nullptr) const { queue(host.data(), data(), host.size(), stream); }

 private:
  std::size_t bytes() const { return detail::bytes_of<T>(size_); }

  void queue(T* to, const T* from, std::size_t count, void* stream) const {
    if (count != size_)
      throw Error(ErrorKind::Value,
                  "the buffer has " + std::to_string(size_) + " elements, not " + std::to_string(count));
    detail::throw_if(kukri_memory_copy_async(device_.handle(), to, from, bytes(), stream));
  }

  void own(void* address) {
    memory_.reset(static_cast<T*>(address),
                  [device = device_](T* unused) { kukri_memory_free(device.handle(), unused); });
  }

  void copy(T* to, const T* from, void* stream) const {
    detail::throw_if(kukri_memory_copy(device_.handle(), to, from, bytes(), stream));
  }

  Device device_;
  std::size_t size_;
  std::shared_ptr<T> memory_;
};

template <std::ranges::contiguous_range Range>
Buffer(const Device&, const Range&) -> Buffer<std::ranges::range_value_t<Range>>;

enum class Order { C, F, Strided };

/// An array in device memory, as a launcher that was compiled ahead of time takes it.
template <class T, std::size_t Rank = 1, Order Layout = Order::C>
struct DeviceSpan {
  using Axes = std::array<std::int64_t, Rank>;

  DeviceSpan(T* first, Axes extents)
    requires(Layout != Order::Strided)
      : data(first), shape(extents) {}

  DeviceSpan(T* first, Axes extents, Axes byte_strides)
    requires(Layout == Order::Strided)
      : data(first), shape(extents), strides(byte_strides) {}

  template <class Element>
    requires(Rank == 1 && (std::same_as<const Element, const T> || std::is_void_v<T>))
  DeviceSpan(const Buffer<Element>& buffer) : data(buffer.data()), shape{buffer.size()}, strides{sizeof(Element)} {}

  /// Adds `const`.
  template <class Mutable>
    requires(std::same_as<const Mutable, T> && !std::is_const_v<Mutable>)
  DeviceSpan(const DeviceSpan<Mutable, Rank, Layout>& other)
      : data(other.data), shape(other.shape), strides(other.strides) {}

  T* data;
  Axes shape;
  Axes strides = {};  ///< In bytes. Only Order::Strided reads them.
};

}  // namespace kukri

#endif
