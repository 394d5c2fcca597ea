#include "runtime/support/background.hpp"

#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <cstdlib>
#include <list>
#include <mutex>
#include <system_error>
#include <thread>
#include <utility>

#include "runtime/support/cores.hpp"
#include "runtime/support/fork.hpp"

namespace kukri::rt {
namespace {

constexpr int kMostThreads = 16;

thread_local bool is_worker = false;

class Workers {
 public:
  void add(const void* owner, std::function<void()> work, Urgency urgency) {
    const std::lock_guard lock(mutex_);
    if (threads_ < most_threads_ && std::ssize(jobs_) + std::ssize(running_) >= threads_) {
      try {
        std::thread([this] { serve(); }).detach();
        ++threads_;
      } catch (const std::system_error&) {
        if (threads_ == 0) return;
      }
    }
    jobs_.insert(std::ranges::upper_bound(jobs_, urgency, {}, &Job::urgency), {owner, urgency, std::move(work)});
    has_work_.notify_one();
  }

  template <class Matches>
  void await(Matches matches, bool cancel) {
    std::unique_lock lock(mutex_);
    has_ended_.wait(lock, [&] {
      if (cancel) std::erase_if(jobs_, matches);  // A running job may add others.
      return std::ranges::none_of(running_, matches) && (is_stopped_ || std::ranges::none_of(jobs_, matches));
    });
  }

  void stop() {
    std::unique_lock lock(mutex_);
    is_stopped_ = true;
    has_ended_.notify_all();
    has_ended_.wait(lock, [this] { return running_.size() == (is_worker ? 1 : 0); });
  }

 private:
  struct Job {
    const void* owner;
    Urgency urgency;
    std::function<void()> work;
  };

  static void run(const std::function<void()>& work) {
    try {
      const ForkDelay delay;
      work();
    } catch (const std::exception&) {
      return;  // Whoever needs its result does the work again, and hears why it fails.
    }
  }

  [[noreturn]] void serve() {
    std::unique_lock lock(mutex_);
    is_worker = true;
    while (true) {
      has_work_.wait(lock, [this] { return !is_stopped_ && !jobs_.empty(); });
      const auto job = jobs_.begin();
      running_.splice(running_.end(), jobs_, job);
      lock.unlock();
      run(std::exchange(job->work, {}));
      lock.lock();
      running_.erase(job);
      has_ended_.notify_all();
    }
  }

  /// One core is left to the thread that launches.
  const int most_threads_ = std::clamp(core_count() - 1, 1, kMostThreads);
  std::mutex mutex_;
  std::condition_variable has_work_, has_ended_;
  std::list<Job> jobs_, running_;
  int threads_ = 0;
  bool is_stopped_ = false;
};

/// Never destroyed, since its threads outlive main. A forked child starts a new one.
std::atomic<Workers*> current = nullptr;
std::atomic<bool> is_exiting = false;

void stop_for_exit() {
  is_exiting = true;
  if (Workers* const workers = current) workers->stop();
}

/// A job may be the first to use a static object of LLVM's or of the driver's. exit() destroys that before it calls
/// any handler that was registered earlier, but after the thread-local objects of the thread that exits.
struct ExitOfMain {
  ~ExitOfMain() { stop_for_exit(); }
};

void watch_for_exit() {
  if (syscall(SYS_gettid) != getpid()) return;
  thread_local const ExitOfMain watch;
}

[[maybe_unused]] const int registered = [] {
  watch_for_exit();
  return pthread_atfork(nullptr, nullptr, [] { current = nullptr; });
}();

}  // namespace

void run_in_background(const void* owner, std::function<void()> job, Urgency urgency) {
  static ShortMutex* const starting = new ShortMutex;
  watch_for_exit();
  {
    const std::lock_guard lock(*starting);
    if (current == nullptr) {
      current = new Workers;
      std::atexit(stop_for_exit);  // For an exit from another thread.
    }
  }
  if (!is_exiting) current.load()->add(owner, std::move(job), urgency);
}

void prepare_exit() {
  stop_for_exit();
  prepare_fork();
}

void await_background(const void* owner) {
  if (Workers* const workers = current) workers->await([owner](const auto& job) { return job.owner == owner; }, false);
}

void await_urgent_jobs() {
  if (Workers* const workers = current)
    workers->await([](const auto& job) { return job.urgency == Urgency::High; }, false);
}

void cancel_background(const void* owner) {
  if (Workers* const workers = current) workers->await([owner](const auto& job) { return job.owner == owner; }, true);
}

}  // namespace kukri::rt
