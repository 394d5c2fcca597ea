// Devices, memory and streams as the extension module holds them.
#pragma once

#include "python/native/binding.hpp"
#include "runtime/launch/device.hpp"

namespace kukri::python {

/// This thread's device, which is opened on first use, and follows the current context. Needs the GIL.
rt::Device& current_device();

/// Memory, a stream or an event, which is dropped with the last copy of this object.
class Resource {
 public:
  Resource() = default;
  explicit Resource(std::shared_ptr<void> owned) : owned_(std::move(owned)) {}
  /// Only what a device has allocated is held back by defer_cleanup().
  static Resource allocation(std::shared_ptr<void> memory);
  Resource(const Resource&) = default;
  Resource(Resource&&) noexcept = default;
  Resource& operator=(Resource other) noexcept {
    std::swap(owned_, other.owned_);
    std::swap(is_allocation_, other.is_allocation_);
    return *this;
  }
  ~Resource();

  explicit operator bool() const { return owned_ != nullptr; }
  std::uintptr_t address() const { return reinterpret_cast<std::uintptr_t>(owned_.get()); }

 private:
  std::shared_ptr<void> owned_;
  bool is_allocation_ = false;
};

/// The base of kukri.cuda's Stream.
struct Stream {
  std::uintptr_t address = 0;
};

/// The driver has two handles for the legacy default stream, 0 and 1. Here it is always null.
inline rt::Stream stream_at(std::uintptr_t address) { return reinterpret_cast<rt::Stream>(address == 1 ? 0 : address); }

/// Of a Stream, an integer, None or another library's stream.
rt::Stream stream_of(nb::handle object);

}  // namespace kukri::python
