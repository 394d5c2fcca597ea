// Large copies between a GPU and pageable memory. The driver moves those through one pinned buffer on one thread, at an
// eighth of the bus's speed. Here several threads each move pieces through two buffers of their own.
#pragma once

#include <array>
#include <atomic>
#include <vector>

#include "runtime/cuda/driver.hpp"

namespace kukri::rt::cuda {

/// Safe to use from many threads, and never destroyed.
class StagedCopier {
 public:
  explicit StagedCopier(ContextHandle context) : context_(context) {}

  /// Returns false, having done nothing, if the driver is to make this copy. Otherwise the copy has ended, and so has
  /// the stream's earlier work. The context must be current.
  bool copy(void* to, const void* from, std::size_t bytes, StreamHandle stream);

 private:
  struct Buffer {
    std::byte* memory = nullptr;
    EventHandle last_use = nullptr;
  };
  using Lane = std::array<Buffer, 2>;
  struct Transfer;

  /// As many as there is pinned memory for.
  void add_lanes(std::size_t count);
  static void upload(Transfer& transfer, Lane lane);
  static void download(Transfer& transfer, Lane lane);

  ContextHandle context_;
  std::atomic_flag is_busy_;
  std::vector<Lane> lanes_;
};

}  // namespace kukri::rt::cuda
