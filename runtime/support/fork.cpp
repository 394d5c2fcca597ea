// Every wait here is bounded, because the host's own locks can close a cycle that kukri cannot see.
#include "runtime/support/fork.hpp"

#include <pthread.h>

#include <atomic>
#include <chrono>
#include <optional>
#include <thread>
#include <utility>

#include "runtime/support/fail.hpp"

namespace kukri::rt {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::seconds kForkPatience{10};
constexpr std::chrono::seconds kWorkPatience{1};

/// Counts 1 for each thread that delays forks, and kForking for each that is about to fork.
std::atomic<std::int64_t> threads = 0;
constexpr std::int64_t kForking = std::int64_t{1} << 32;
/// This process was forked in the middle of another thread's work.
std::atomic<bool> is_torn = false;
thread_local int delays = 0;
thread_local std::optional<Clock::time_point> fork_deadline;

template <class Condition>
bool wait_until(Clock::time_point deadline, Condition holds) {
  while (!holds()) {
    if (Clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::microseconds(200));
  }
  return true;
}

int own_share() { return delays > 0 ? 1 : 0; }
bool others_are_idle() { return threads % kForking == own_share(); }

}  // namespace

class ShortMutexes {
 public:
  void add(ShortMutex& one) {
    const std::lock_guard lock(mutex_);
    one.next_ = std::exchange(first_, &one);
    if (one.next_ != nullptr) one.next_->previous_ = &one;
  }

  void remove(ShortMutex& one) {
    const std::lock_guard lock(mutex_);
    (one.previous_ != nullptr ? one.previous_->next_ : first_) = one.next_;
    if (one.next_ != nullptr) one.next_->previous_ = one.previous_;
  }

  /// All or none, since their holders may take them in any order.
  bool try_lock() {
    mutex_.lock();
    for (ShortMutex* each = first_; each != nullptr; each = each->next_) {
      if (each->try_lock()) continue;
      unlock(each);
      return false;
    }
    return true;
  }

  void unlock(const ShortMutex* end = nullptr) {
    for (ShortMutex* each = first_; each != end; each = each->next_) each->unlock();
    mutex_.unlock();
  }

 private:
  std::mutex mutex_;
  ShortMutex* first_ = nullptr;
};

namespace {

constinit ShortMutexes short_mutexes;
thread_local bool holds_short_mutexes = false;

void before_fork() {
  prepare_fork();
  holds_short_mutexes = wait_until(Clock::now() + kForkPatience, [] { return short_mutexes.try_lock(); });
}

void in_parent() {
  if (holds_short_mutexes) short_mutexes.unlock();
  cancel_fork();
}

void in_child() {
  if (!holds_short_mutexes || !others_are_idle()) is_torn = true;
  in_parent();
  threads = own_share();
}

[[maybe_unused]] const int registered = pthread_atfork(before_fork, in_parent, in_child);

}  // namespace

ShortMutex::ShortMutex() : all_(short_mutexes) { all_.add(*this); }
ShortMutex::~ShortMutex() { all_.remove(*this); }

void ForkDelay::begin() {
  if (is_torn) {
    fail(ErrorKind::Device,
         "this process was forked while another thread was compiling, so it cannot compile; start it with spawn");
  }
  if (delays++ > 0) return;
  const auto try_to_begin = [] {
    for (std::int64_t seen = threads; seen < kForking || fork_deadline;) {
      if (threads.compare_exchange_weak(seen, seen + 1)) return true;
    }
    return false;
  };
  if (!try_to_begin() && !wait_until(Clock::now() + kWorkPatience, try_to_begin)) ++threads;
}

void ForkDelay::end() {
  if (--delays == 0) --threads;
}

void prepare_fork() {
  if (!fork_deadline) {
    threads += kForking;
    fork_deadline = Clock::now() + kForkPatience;
  }
  wait_until(*fork_deadline, others_are_idle);
}

void cancel_fork() {
  if (fork_deadline) threads -= kForking;
  fork_deadline.reset();
}

}  // namespace kukri::rt
