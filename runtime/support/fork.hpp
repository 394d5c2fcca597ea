// A forked child has only the thread that forked, so a lock that another thread held would stay locked in it for ever.
// A fork therefore waits until no thread is compiling, and takes every short lock for its own duration.
#pragma once

#include <mutex>

namespace kukri::rt {

class ShortMutexes;

/// A lock that is held briefly, and never while waiting for a thread of the host's.
class ShortMutex : public std::mutex {
 public:
  ShortMutex();
  ~ShortMutex();

 private:
  friend class ShortMutexes;
  ShortMutexes& all_;  // A program may hold the runtime twice, and either copy may destroy this.
  ShortMutex *previous_ = nullptr, *next_ = nullptr;
};

/// While one lives, a fork by another thread waits. If that fork gives up, making one in the child throws.
class ForkDelay {
 public:
  ForkDelay() { begin(); }
  ~ForkDelay() { end(); }
  ForkDelay(const ForkDelay&) = delete;
  ForkDelay& operator=(const ForkDelay&) = delete;

 private:
  friend class LongMutex;
  static void begin();
  static void end();
};

/// A lock that may be held for a whole compilation. It delays forks.
class LongMutex {
 public:
  void lock() {
    ForkDelay::begin();
    mutex_.lock();
  }
  void unlock() {
    mutex_.unlock();
    ForkDelay::end();
  }

 private:
  std::mutex mutex_;
};

/// The waiting that fork() does, for a host to do earlier: Python forks with its GIL, which a compilation may need.
/// Until the fork, or until cancel_fork(), other threads hold back from compiling.
void prepare_fork();
void cancel_fork();

}  // namespace kukri::rt
