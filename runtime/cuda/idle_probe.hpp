// Finds out whether a GPU is idle, whichever library gave it its work.
//
// The driver has no such question, and waiting for a context ruins any capture in it. But unloading a module waits for
// all that is queued, holds up no launch, and leaves captures alone. So another thread unloads a spare module, and the
// GPU is idle if that returns at once.
#pragma once

#include <chrono>
#include <future>
#include <string>
#include <vector>

#include "runtime/cuda/driver.hpp"
#include "runtime/launch/image.hpp"

namespace kukri::rt::cuda {

/// For one thread at a time. The context must be current.
class IdleProbe {
 public:
  explicit IdleProbe(const Era& era) : era_(era) {}

  /// Of an image that has been loaded. Copies of its cubin may serve as spares, which saves starting the driver's
  /// compiler.
  void consider(const KernelImage& image);
  /// Loads spares, so call it only when the GPU is idle. There are none until an image has been considered.
  void restock() noexcept;
  /// It waits for a few milliseconds at most. Before the first spare it can only say yes, and after the last, no.
  bool finds_idle();

 private:
  using Clock = std::chrono::steady_clock;

  Era era_;
  bool is_wanted_ = false;
  std::string cubin_, entry_;
  std::vector<ModuleHandle> spares_;
  std::future<void> unloading_;
  int failures_ = 0;  // In a row.
  Clock::time_point next_try_;
};

}  // namespace kukri::rt::cuda
