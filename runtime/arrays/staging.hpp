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
  /// Copies the arrays in, and points the arguments' words at the copies.
  Staging(Device& device, Arguments& arguments, Stream stream);

  /// Waits for the stream, and copies back the arrays that the kernel can write.
  void copy_back(const KernelImage& image);

 private:
  Device& device_;
  Arguments& arguments_;
  Stream stream_;
  std::vector<std::shared_ptr<std::byte>> buffers_;
};

}  // namespace kukri::rt
