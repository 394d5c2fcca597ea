// Freeing memory waits for the GPU. While a kernel or a callback may be waiting for the host, that could be for ever.
#pragma once

#include <atomic>
#include <cstddef>
#include <memory>
#include <vector>

#include "runtime/cuda/load_gate.hpp"

namespace kukri::rt::cuda {

/// One for each device. It holds memory that the program has dropped, until it is safe to free.
class LateFrees {
 public:
  explicit LateFrees(LoadGate& gate) : gate_(gate) {}

  /// The same memory, which comes here when the last copy of the result is dropped.
  std::shared_ptr<std::byte> guard(std::shared_ptr<std::byte> memory, std::size_t bytes);
  void free_if_safe();
  /// Returns whether there was any.
  bool free_now();

 private:
  LoadGate& gate_;
  ShortMutex mutex_;
  std::vector<std::shared_ptr<std::byte>> held_;
  std::atomic<std::size_t> bytes_ = 0;
};

}  // namespace kukri::rt::cuda
