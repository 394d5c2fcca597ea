#include "runtime/cpu/streams.hpp"

#include <algorithm>
#include <chrono>
#include <utility>

#include "runtime/cpu/interrupts.hpp"
#include "runtime/cpu/thread_pool.hpp"
#include "runtime/support/stacks.hpp"

namespace kukri::rt::cpu {
namespace {

constexpr std::chrono::milliseconds kBetweenPolls{20};

thread_local bool serves_a_stream = false;

}  // namespace

bool is_stream_thread() { return serves_a_stream; }

bool Streams::is_clear(Stream stream) {
  if (is_idle_ || serves_a_stream) return true;
  const std::lock_guard lock(mutex_);
  return !must_wait(stream, next_number_);
}

void Streams::enqueue(Stream stream, std::function<void()> work) {
  const std::lock_guard lock(mutex_);
  if (!queues_.contains(stream)) start_on_stack(kWorkerStackBytes, [this, stream] { serve(stream); });
  queues_[stream].push_back({next_number_++, std::move(work), {}});
  is_idle_ = false;
}

void Streams::keep(const std::shared_ptr<void>& resource) {
  if (is_idle_) return;
  const std::lock_guard lock(mutex_);
  for (auto& [stream, queue] : queues_) queue.back().kept.push_back(resource);
}

void Streams::wait_for(Stream stream) {
  if (!is_idle_) wait_until([this, stream, number = next_number_.load()] { return !must_wait(stream, number); });
}

void Streams::wait_for(const std::atomic<bool>& flag) {
  if (!flag) wait_until([&] { return flag.load(); });
}

void Streams::finish() {
  if (serves_a_stream) return;
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [this, number = next_number_.load()] { return !must_wait(nullptr, number); });
}

void Streams::hold_until(const std::atomic<bool>& flag) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return flag.load(); });
}

bool Streams::must_wait(Stream stream, std::uint64_t number) const {
  return std::ranges::any_of(queues_, [&](const auto& entry) {
    const auto& [other, queue] = entry;
    return (other == stream || other == nullptr || stream == nullptr) && queue.front().number < number;
  });
}

void Streams::wait_until(const std::function<bool()>& holds) {
  if (serves_a_stream) return;
  Interrupts interrupts;
  while (!interrupts.should_stop()) {
    std::unique_lock lock(mutex_);
    if (changed_.wait_for(lock, kBetweenPolls, holds)) return;
  }
  interrupts.throw_if_stopped();
}

void Streams::serve(Stream stream) {
  serves_a_stream = true;
  for (bool has_more = true; has_more;) {
    std::vector<std::shared_ptr<void>> kept;
    std::unique_lock lock(mutex_);
    std::deque<Task>& queue = queues_.at(stream);
    changed_.wait(lock, [&] { return !must_wait(stream, queue.front().number); });
    std::function<void()> work = std::exchange(queue.front().work, nullptr);
    lock.unlock();
    work();
    work = nullptr;  // What it holds may take other locks as it goes.
    lock.lock();
    kept = std::move(queue.front().kept);
    queue.pop_front();
    has_more = !queue.empty();
    if (!has_more) queues_.erase(stream);
    is_idle_ = queues_.empty();
    changed_.notify_all();
  }
}

}  // namespace kukri::rt::cpu
