// Copies a launch's host arrays to a GPU and back.
#pragma once

#include <memory>
#include <vector>

#include "runtime/launch/arguments.hpp"
#include "runtime/launch/device.hpp"

namespace kukri::rt {

/// Arrays that overlap on the host share one device buffer, so they overlap there in the same way.
class Staging {
 public:
  /// Points the arguments' words at room on the device.
  Staging(Device& device, Arguments& arguments, Stream stream);

  /// Leaves out the arrays that this variant overwrites.
  void copy_in(const KernelImage& image);
  /// Waits for the stream, and copies back the arrays that the kernel can write.
  void copy_back(const KernelImage& image);

 private:
  struct Upload {
    ByteRange from;
    std::byte* to;
    std::optional<std::size_t> word;  ///< Its array's, if there is only one.
  };

  Device& device_;
  Arguments& arguments_;
  Stream stream_;
  std::vector<std::shared_ptr<std::byte>> buffers_;
  std::vector<Upload> uploads_;
};

}  // namespace kukri::rt
