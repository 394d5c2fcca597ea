#include "runtime/cpu/thread_pool.hpp"

#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <mutex>
#include <system_error>
#include <thread>

namespace kukri::rt::cpu {
namespace {

class ThreadPool {
 public:
  void run(int workers, const std::function<void()>& work) {
    const std::unique_lock in_use(in_use_, std::try_to_lock);
    if (!in_use) return work();  // Another launch has the pool, and may be waiting for this one.
    {
      const std::lock_guard lock(mutex_);
      grow(workers - 1);
      work_ = &work;
      wanted_ = workers - 1;
    }
    wake_.notify_all();
    work();
    std::unique_lock lock(mutex_);
    wanted_ = 0;
    idle_.wait(lock, [this] { return busy_ == 0; });
  }

 private:
  void grow(int size) {
    try {
      for (; threads_ < size; ++threads_) std::thread([this] { serve(); }).detach();
    } catch (const std::system_error&) {
      return;  // The threads that there are will do.
    }
  }

  [[noreturn]] void serve() {
    std::unique_lock lock(mutex_);
    while (true) {
      wake_.wait(lock, [this] { return wanted_ > 0; });
      --wanted_;
      ++busy_;
      lock.unlock();
      (*work_)();
      lock.lock();
      if (--busy_ == 0) idle_.notify_one();
    }
  }

  std::mutex in_use_, mutex_;
  std::condition_variable wake_, idle_;
  const std::function<void()>* work_ = nullptr;
  int threads_ = 0, wanted_ = 0, busy_ = 0;
};

/// The pool is never destroyed, since its threads outlive main. A forked child has none of them and starts anew.
ThreadPool& pool() {
  static std::atomic<ThreadPool*> current = [] {
    pthread_atfork(nullptr, nullptr, [] { current = new ThreadPool; });
    return new ThreadPool;
  }();
  return *current;
}

}  // namespace

int core_count() {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return std::max(1, CPU_COUNT(&allowed));
  return static_cast<int>(std::max(1U, std::thread::hardware_concurrency()));
}

void run_in_parallel(int workers, const std::function<void()>& work) {
  workers > 1 ? pool().run(workers, work) : work();
}

}  // namespace kukri::rt::cpu
