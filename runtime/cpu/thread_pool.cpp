#include "runtime/cpu/thread_pool.hpp"

#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <thread>

#include "runtime/support/stacks.hpp"

namespace kukri::rt::cpu {
namespace {

constexpr std::chrono::milliseconds kBetweenPolls{20};

thread_local int own_number = 0;

/// Going to sleep and waking take as long as a light kernel, so a thread first waits a little by giving up its turns.
template <class Condition>
void linger_until(Condition holds) {
  const auto until = std::chrono::steady_clock::now() + std::chrono::microseconds(200);
  while (!holds() && std::chrono::steady_clock::now() < until) std::this_thread::yield();
}

class ThreadPool {
 public:
  void run(int workers, Interrupts& interrupts, const std::function<void()>& work) {
    if (in_use_.exchange(true)) return work();  // Another launch has the pool, and may be waiting for this one.
    {
      const std::lock_guard lock(mutex_);
      grow(workers - 1);
      work_ = &work;
      wanted_ = workers - 1;
    }
    wake_.notify_all();
    work();
    linger_until([this] { return busy_ == 0; });
    std::unique_lock lock(mutex_);
    wanted_ = 0;
    while (busy_ > 0) {
      if (idle_.wait_for(lock, kBetweenPolls) == std::cv_status::no_timeout) continue;
      lock.unlock();
      interrupts.should_stop();  // The workers act on the answer.
      lock.lock();
    }
    in_use_ = false;
  }

 private:
  void grow(int size) {
    try {
      for (; threads_ < size; ++threads_)
        start_on_stack(kWorkerStackBytes, [this, number = threads_ + 1] { serve(number); });
    } catch (const std::exception&) {
      return;  // The threads that there are will do.
    }
  }

  [[noreturn]] void serve(int number) {
    own_number = number;
    std::unique_lock lock(mutex_);
    while (true) {
      wake_.wait(lock, [this] { return wanted_ > 0; });
      --wanted_;
      ++busy_;
      lock.unlock();
      (*work_)();
      lock.lock();
      if (--busy_ == 0) idle_.notify_one();
      lock.unlock();
      linger_until([this] { return wanted_ > 0; });
      lock.lock();
    }
  }

  std::atomic<bool> in_use_ = false;
  std::mutex mutex_;
  std::condition_variable wake_, idle_;
  const std::function<void()>* work_ = nullptr;
  int threads_ = 0;
  std::atomic<int> wanted_ = 0, busy_ = 0;  // They change only under the lock.
};

/// The pool is never destroyed, since its threads outlive main. A forked child has none of them and starts anew.
std::atomic<ThreadPool*> current = nullptr;
[[maybe_unused]] const int registered = pthread_atfork(nullptr, nullptr, [] { current = nullptr; });

ThreadPool& pool() {
  ThreadPool* existing = current;
  if (existing != nullptr) return *existing;
  auto made = std::make_unique<ThreadPool>();
  return current.compare_exchange_strong(existing, made.get()) ? *made.release() : *existing;
}

}  // namespace

int worker_number() { return own_number; }

void run_in_parallel(int workers, Interrupts& interrupts, const std::function<void()>& work) {
  workers > 1 ? pool().run(workers, interrupts, work) : work();
}

}  // namespace kukri::rt::cpu
