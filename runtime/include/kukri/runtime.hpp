// kukri's runtime, for C++: devices and their memory. It wraps <kukri/runtime.h>, and every failure is a kukri::Error.
//
// Device and Buffer are handles: copies share one object, and any thread may use them.
#pragma once

#include <kukri/runtime.h>

#include <array>
#include <kukri/error.hpp>
#include <kukri/launch.hpp>
#include <memory>
#include <ranges>
#include <string>
#include <type_traits>
#include <vector>

namespace kukri {

/// The Error for a fault that has places in the source.
class SourceError : public Error {
 public:
  struct Diagnostic {
    std::string file;
    int line, column;
    std::string code, message;
  };

  SourceError(const std::string& message, std::vector<Diagnostic> diagnostics)
      : Error(ErrorKind::Compile, message),
        diagnostics_(std::make_shared<const std::vector<Diagnostic>>(std::move(diagnostics))) {}

  const std::vector<Diagnostic>& diagnostics() const { return *diagnostics_; }

 private:
  std::shared_ptr<const std::vector<Diagnostic>> diagnostics_;
};

/// Not part of the API.
namespace detail {

inline void throw_if(kukri_error* failed) {
  if (failed == nullptr) return;
  const std::unique_ptr<kukri_error, void (*)(kukri_error*)> error(failed, kukri_error_free);
  if (error->diagnostic_count == 0)
    throw Error(static_cast<ErrorKind>(error->status - KUKRI_ERROR_COMPILE), error->message);
  std::vector<SourceError::Diagnostic> diagnostics;
  for (std::size_t i = 0; i < error->diagnostic_count; ++i) {
    const kukri_diagnostic& each = error->diagnostics[i];
    diagnostics.push_back({each.file, each.line, each.column, each.code, each.message});
  }
  throw SourceError(error->message, std::move(diagnostics));
}

/// Calls a C function whose last parameter receives a handle.
template <class Handle, class Make, class... Args>
std::shared_ptr<Handle> own(void (*free)(Handle*), Make make, Args... args) {
  Handle* handle = nullptr;
  throw_if(make(args..., &handle));
  return {handle, free};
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

 private:
  std::size_t bytes() const {
    if (size_ > PTRDIFF_MAX / sizeof(T)) throw Error(ErrorKind::Value, "the buffer's size does not fit 63 bits");
    return size_ * sizeof(T);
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
