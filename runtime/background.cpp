#include "runtime/background.hpp"

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <cstdlib>
#include <deque>
#include <mutex>
#include <system_error>
#include <thread>

namespace kukri::rt {
namespace {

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
    changed_.wait(lock, [&] { return running_ != owner && std::ranges::none_of(jobs_, is_theirs); });
  }

  void pause() {
    std::unique_lock lock(mutex_);
    ++pauses_;
    changed_.wait(lock, [this] { return running_ == nullptr || std::this_thread::get_id() == thread_; });
  }

  void resume() {
    const std::lock_guard lock(mutex_);
    --pauses_;
    changed_.notify_all();
  }

 private:
  struct Job {
    const void* owner;
    std::function<void()> work;
  };

  [[noreturn]] void serve() {
    std::unique_lock lock(mutex_);
    thread_ = std::this_thread::get_id();
    while (true) {
      changed_.wait(lock, [this] { return pauses_ == 0 && !jobs_.empty(); });
      const Job job = std::move(jobs_.front());
      jobs_.pop_front();
      running_ = job.owner;
      lock.unlock();
      job.work();
      lock.lock();
      running_ = nullptr;
      changed_.notify_all();
    }
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Job> jobs_;
  const void* running_ = nullptr;
  std::thread::id thread_;
  int pauses_ = 0;
  bool has_thread_ = false;
};

/// Never destroyed, since its thread outlives main. A forked child starts a new one.
std::atomic<Worker*> current = nullptr;

}  // namespace

void run_in_background(const void* owner, std::function<void()> job) {
  static std::once_flag once;
  // Registered this late, the exit handler runs before those of the driver and of LLVM, which a job uses.
  std::call_once(once, [] {
    current = new Worker;
    std::atexit([] { current.load()->pause(); });
    pthread_atfork([] { current.load()->pause(); }, [] { current.load()->resume(); }, [] { current = new Worker; });
  });
  current.load()->add(owner, std::move(job));
}

void await_background(const void* owner) {
  if (Worker* const worker = current) worker->await(owner, false);
}

void cancel_background(const void* owner) {
  if (Worker* const worker = current) worker->await(owner, true);
}

}  // namespace kukri::rt
