// The driver loads code only once the running kernels have ended, and later launches wait with it. If one of those
// kernels is waiting for such a launch, nothing ever ends. So code that a launch can do without is held back here for
// as long as a kernel that may wait, or a callback, could be running.
#pragma once

#include <atomic>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <optional>

#include "runtime/cuda/driver.hpp"
#include "runtime/support/fork.hpp"

namespace kukri::rt::cuda {

/// One for each device. No load that goes through it runs while a Pass or a Hold lives.
class LoadGate {
 public:
  /// An event. Once the pass is dropped, the gate stays shut until the GPU has reached it.
  using Pass = std::shared_ptr<CUevent_st>;
  /// For launches whose end cannot be seen.
  using Hold = std::shared_ptr<void>;

  /// For a kernel that may wait: take one before its launch, and record it after. It is null where a Hold must do
  /// instead. The context must be current.
  Pass pass_for(StreamHandle stream, ContextHandle context);
  Hold hold();
  /// Whether a launch that has a pass is queued or running.
  bool has_waiting_launch() noexcept;

  /// Runs `load`, which must not throw, now or in a later call of retry() or pass_for().
  void submit(const void* owner, std::function<void()> load);
  /// Never waits for another thread's load.
  void retry();
  void cancel(const void* owner);

 private:
  struct Load {
    const void* owner;
    std::function<void()> run;
  };

  // These need the lock.
  void forget_ended_launches();
  void load_if_open();

  ShortMutex mutex_;                           // Never held during a launch, which may wait for room in its stream.
  std::optional<Era> era_;                     // That of the passes.
  std::map<unsigned long long, Pass> passes_;  // By the id of their stream.
  std::atomic<bool> has_given_pass_ = false;
  std::weak_ptr<void> hold_;
  std::list<Load> loads_;
};

}  // namespace kukri::rt::cuda
