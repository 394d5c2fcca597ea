// The work that the CPU target cannot do at once: a callback, a launch that is waiting for something, and whatever
// comes after them. A stream has a thread only while it has such work.
#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <functional>
#include <map>
#include <mutex>

#include "runtime/launch/device.hpp"

namespace kukri::rt::cpu {

/// Whether this thread does a stream's work. It never waits for a stream, since that may be waiting for it.
bool is_stream_thread();

/// As on a GPU, the default stream waits for all the others, and they wait for it. It must never be destroyed.
class Streams {
 public:
  /// Whether new work in the stream has nothing to wait for. So it is with a callback's own work.
  bool is_clear(Stream stream);
  /// `work` must not throw.
  void enqueue(Stream stream, std::function<void()> work);
  /// Keeps something alive until the work so far is done.
  void keep(const std::shared_ptr<void>& resource);

  /// Waits for all that new work in the stream would wait for. An interrupt is thrown at once.
  void wait_for(Stream stream);
  /// The same, for a flag that a stream's work sets.
  void wait_for(const std::atomic<bool>& flag);
  /// Waits for all the work so far, and cannot be interrupted.
  void finish();
  /// For a stream's work that has to wait for another's.
  void hold_until(const std::atomic<bool>& flag);

 private:
  struct Task {
    std::uint64_t number;
    std::function<void()> work;
    std::vector<std::shared_ptr<void>> kept;
  };

  /// Whether the stream has to wait for a task that is older than this number. Needs the lock.
  bool must_wait(Stream stream, std::uint64_t number) const;
  void wait_until(const std::function<bool()>& holds);
  void serve(Stream stream);

  std::mutex mutex_;  // A forked child makes new Streams.
  std::condition_variable changed_;
  std::map<Stream, std::deque<Task>> queues_;  // None is empty. A task stays in its queue while it runs.
  std::atomic<bool> is_idle_ = true;
  std::atomic<std::uint64_t> next_number_ = 0;
};

}  // namespace kukri::rt::cpu
