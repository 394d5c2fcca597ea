#include "runtime/support/background.hpp"

#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <cstdlib>
#include <deque>
#include <kukri/error.hpp>
#include <mutex>
#include <system_error>
#include <thread>

#include "runtime/support/fork.hpp"

namespace kukri::rt {
namespace {

thread_local bool is_worker = false;

class Worker {
 public:
  void add(const void* owner, std::function<void()> work) {
    const std::lock_guard lock(mutex_);
    try {
      if (!has_thread_) std::thread([this] { serve(); }).detach();
    } catch (const std::system_error&) {
      return;
    }
    has_thread_ = true;
    jobs_.push_back({owner, std::move(work)});
    changed_.notify_all();
  }

  void await(const void* owner, bool cancel) {
    std::unique_lock lock(mutex_);
    const auto is_theirs = [owner](const Job& job) { return job.owner == owner; };
    if (cancel) std::erase_if(jobs_, is_theirs);
    changed_.wait(lock, [&] { return running_ != owner && (is_stopped_ || std::ranges::none_of(jobs_, is_theirs)); });
  }

  void stop() {
    std::unique_lock lock(mutex_);
    is_stopped_ = true;
    changed_.notify_all();
    changed_.wait(lock, [this] { return running_ == nullptr || is_worker; });
  }

 private:
  struct Job {
    const void* owner;
    std::function<void()> work;
  };

  static void run(const Job& job) {
    try {
      const ForkDelay delay;
      job.work();
    } catch (const Error&) {
      return;  // This process can no longer compile.
    }
  }

  [[noreturn]] void serve() {
    std::unique_lock lock(mutex_);
    is_worker = true;
    while (true) {
      changed_.wait(lock, [this] { return !is_stopped_ && !jobs_.empty(); });
      const Job job = std::move(jobs_.front());
      jobs_.pop_front();
      running_ = job.owner;
      lock.unlock();
      run(job);
      lock.lock();
      running_ = nullptr;
      changed_.notify_all();
    }
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Job> jobs_;
  const void* running_ = nullptr;
  bool has_thread_ = false, is_stopped_ = false;
};

/// Never destroyed, since its thread outlives main. A forked child starts a new one.
std::atomic<Worker*> current = nullptr;
std::atomic<bool> is_exiting = false;

void stop_for_exit() {
  is_exiting = true;
  if (Worker* const worker = current) worker->stop();
}

/// A job may be the first to use a static object of LLVM's or of the driver's. exit() destroys that before it calls
/// any handler that was registered earlier, but after the thread-local objects of the thread that exits.
struct ExitOfMain {
  ~ExitOfMain() { stop_for_exit(); }
};

void watch_for_exit() {
  if (gettid() != getpid()) return;
  thread_local const ExitOfMain watch;
}

[[maybe_unused]] const int registered = [] {
  watch_for_exit();
  return pthread_atfork(nullptr, nullptr, [] { current = nullptr; });
}();

}  // namespace

void run_in_background(const void* owner, std::function<void()> job) {
  static ShortMutex* const starting = new ShortMutex;
  watch_for_exit();
  {
    const std::lock_guard lock(*starting);
    if (current == nullptr) {
      current = new Worker;
      std::atexit(stop_for_exit);  // For an exit from another thread.
    }
  }
  if (!is_exiting) current.load()->add(owner, std::move(job));
}

void prepare_exit() {
  stop_for_exit();
  prepare_fork();
}

void await_background(const void* owner) {
  if (Worker* const worker = current) worker->await(owner, false);
}

void cancel_background(const void* owner) {
  if (Worker* const worker = current) worker->await(owner, true);
}

}  // namespace kukri::rt
