// Devices, streams and arrays as the extension module holds them.
#pragma once

#include <optional>

#include "python/native/gil.hpp"
#include "runtime/arrays/array_view.hpp"
#include "runtime/launch/device.hpp"

namespace kukri::python {

/// This thread's device, which is opened on first use, and follows the current context. Needs the GIL.
rt::Device& current_device();

/// Memory, a stream or an event, which is freed with this object.
class Resource {
 public:
  explicit Resource(std::shared_ptr<void> owned) : owned_(std::move(owned)) {}
  Resource(Resource&&) noexcept = default;
  ~Resource() {
    // Freeing waits for the device.
    if (!owned_ || PyGILState_Check() == 0) return;
    const ReleasedGil released;
    owned_.reset();
  }

  std::uintptr_t address() const { return reinterpret_cast<std::uintptr_t>(owned_.get()); }

 private:
  std::shared_ptr<void> owned_;
};

/// The base of kukri.cuda's Stream.
struct Stream {
  std::uintptr_t address = 0;
};

/// The driver has two handles for the legacy default stream, 0 and 1. Here it is always null.
inline rt::Stream stream_at(std::uintptr_t address) { return reinterpret_cast<rt::Stream>(address == 1 ? 0 : address); }

/// Memory as a kernel sees it, and the base of kukri.cuda's device arrays. It owns nothing.
struct Array {
  rt::ArrayView view;
  rt::Device* device = nullptr;  ///< Null for host memory, which a GPU launch copies.
  bool is_portable = false;      ///< Every device can address it.
  bool is_record = false;        ///< It stands for its one element.
  /// The stream on which another library works with this memory.
  std::optional<std::uintptr_t> producer;
  bool copy_in = true, copy_out = true;
};

}  // namespace kukri::python
