#include "runtime/cuda/lulls.hpp"

#include <bit>
#include <thread>

#include "runtime/cuda/callbacks.hpp"

namespace kukri::rt::cuda {
namespace {

/// Twice what a stream holds. A host that is this far on without a lull has been waiting for room in it.
constexpr std::uint64_t kLaunchesUntilHeldUp = 2048;
constexpr std::size_t kKeptWaiters = 64;

bool is_known_busy(StreamHandle stream) { return is_drained(stream) == false; }

}  // namespace

void Lulls::defer(std::function<void()> chore) {
  const std::lock_guard lock(mutex_);
  chores_.push_back(std::move(chore));
  if (has_chores_.exchange(true)) return;
  waiting_since_ = Clock::now();
  launches_since_ = 0;
}

void Lulls::run(Certainty certainty) {
  // Another thread may be in the middle of the chores that a forced run is for.
  if (certainty != Certainty::Regardless && !has_chores_) return;
  std::list<std::function<void()>> done;
  std::unique_lock running(running_, std::defer_lock);
  if (certainty == Certainty::Regardless) {
    running.lock();
  } else if (!running.try_lock() || has_callbacks() || has_waiter()) {
    return;
  }
  if (certainty == Certainty::MayBeBusy &&
      (!fences_.have_all_passed() || is_known_busy(nullptr) || !probe_.finds_idle()))
    return;
  // A chore may leave another.
  for (std::unique_lock lock(mutex_); (has_chores_ = !chores_.empty()); lock.lock()) {
    done.splice(done.end(), chores_, chores_.begin());
    lock.unlock();
    done.back()();
  }
  if (!done.empty()) probe_.restock();
}

void Lulls::take_before(StreamHandle stream) {
  const auto launches = static_cast<std::uint64_t>(++launches_since_);
  if (launches >= kLaunchesUntilHeldUp && std::has_single_bit(launches) && !has_callbacks() && !has_waiter()) {
    // What is queued takes no longer than those launches have taken, unless it is waiting for this thread.
    std::unique_lock lock(mutex_);
    const Clock::time_point deadline = Clock::now() + 2 * (Clock::now() - waiting_since_);
    lock.unlock();
    while (is_known_busy(stream) && Clock::now() < deadline) std::this_thread::yield();
  }
  if (!is_known_busy(stream)) take_if_idle();
}

void Lulls::launch_waiter(StreamHandle stream, const std::function<void()>& launch) {
  const std::optional<StreamId> id = id_of(stream);
  if (!id) return launch();
  fences_.keep_closed();
  {
    const std::lock_guard running(running_);
    const std::lock_guard lock(mutex_);
    ++entering_waiters_;
    may_have_waiter_ = true;
  }
  const auto leave = [](Lulls* self) {
    const std::lock_guard lock(self->mutex_);
    --self->entering_waiters_;
  };
  const std::unique_ptr<Lulls, decltype(leave)> entering(this, leave);
  launch();
  fences_.mark(stream, *id);
  const std::lock_guard lock(mutex_);
  if (waiters_.size() >= kKeptWaiters) std::erase_if(waiters_, [](auto& each) { return each.second->has_passed(); });
  if (std::shared_ptr<Fence> fence = fences_.latest(*id)) waiters_[*id] = std::move(fence);
}

bool Lulls::has_waiter() {
  if (!may_have_waiter_) return false;
  const std::lock_guard lock(mutex_);
  std::erase_if(waiters_, [](auto& each) { return each.second->has_passed(); });
  return may_have_waiter_ = entering_waiters_ > 0 || !waiters_.empty();
}

}  // namespace kukri::rt::cuda
