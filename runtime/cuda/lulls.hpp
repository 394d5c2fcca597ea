// The driver loads code and frees memory only once all running kernels have ended, and every launch waits with it. That
// is a stall, and a deadlock if one of those kernels is waiting for such a launch. So whatever a launch can do without
// is a chore, which is kept for a lull: a moment when the GPU is idle, or when the host has to wait for it anyway.
#pragma once

#include <functional>
#include <list>

#include "runtime/cuda/fences.hpp"
#include "runtime/cuda/idle_probe.hpp"

namespace kukri::rt::cuda {

/// Safe to use from many threads. The context must be current, but for defer().
class Lulls {
 public:
  Lulls(const Era& era, Fences& fences) : fences_(fences), probe_(era) {}

  /// The chore must not throw. It is destroyed in a lull too, with no lock held.
  void defer(std::function<void()> chore);
  /// For a chore that has loaded an image.
  void note_load(const KernelImage& image) { probe_.consider(image); }

  /// Each of these runs the chores: at any cost; after a wait for the whole device; and if that costs no wait.
  void force() { run(Certainty::Regardless); }
  void after_wait() { run(Certainty::WasIdle); }
  void take_if_idle() { run(Certainty::MayBeBusy); }
  void before_launch(StreamHandle stream) {
    if (has_chores_.load(std::memory_order_relaxed)) take_before(stream);
  }

  /// For a kernel that may wait for the host or for a later launch. No lull begins until it has ended.
  void launch_waiter(StreamHandle stream, const std::function<void()>& launch);
  /// Whether such a kernel is queued or running.
  bool has_waiter();

 private:
  using Clock = std::chrono::steady_clock;
  enum class Certainty : std::uint8_t { Regardless, WasIdle, MayBeBusy };

  void run(Certainty certainty);
  void take_before(StreamHandle stream);

  Fences& fences_;
  ShortMutex running_;  // For the chores that are in hand, and for the probe.
  IdleProbe probe_;

  ShortMutex mutex_;  // For the rest.
  std::list<std::function<void()>> chores_;
  std::atomic<bool> has_chores_ = false;
  Clock::time_point waiting_since_;
  std::atomic<std::int64_t> launches_since_ = 0;
  std::map<StreamId, std::shared_ptr<Fence>> waiters_;
  int entering_waiters_ = 0;
  std::atomic<bool> may_have_waiter_ = false;
};

}  // namespace kukri::rt::cuda
