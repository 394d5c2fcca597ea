#include "runtime/cpu/launches.hpp"

#include <chrono>
#include <optional>
#include <utility>

#include "runtime/cpu/thread_pool.hpp"
#include "runtime/support/stacks.hpp"

namespace kukri::rt::cpu {
namespace {

using Clock = std::chrono::steady_clock;

}  // namespace

/// A launch in the background.
struct Launches::Late {
  Late(const Origin& origin, std::shared_ptr<const KernelImage> image, std::unique_ptr<RunningGrid> grid)
      : origin(origin), image(std::move(image)), grid(std::move(grid)) {}

  const Origin& origin;
  std::shared_ptr<const KernelImage> image;
  std::unique_ptr<RunningGrid> grid;
  std::atomic<bool> is_alarmed = false;  ///< Another launch of its thread has raised.
  std::atomic<bool> is_cancelled = false;
  std::mutex running;
};

void Launches::start(const std::shared_ptr<const KernelImage>& image, std::size_t stack_bytes, Stream stream,
                     std::unique_ptr<RunningGrid> grid) {
  const Origin& origin = for_launch(stream);
  bool has_ended = false;
  if (streams_.is_clear(stream)) {
    const auto run = [&] { has_ended = grid->advance(); };
    stack_bytes == 0 || stack_left() >= stack_bytes ? run() : run_on_stack(kWorkerStackBytes, run);
  }
  // A callback cannot wait for its launch later.
  while (!has_ended && is_stream_thread()) has_ended = grid->advance();
  if (has_ended) return offer(origin, Outcome::Raised, grid->failure());
  put_off(std::make_shared<Late>(origin, image, std::move(grid)), stream);
}

void Launches::await(const std::function<void()>& wait) {
  try {
    wait();
  } catch (...) {
    const std::vector<std::shared_ptr<Late>> own = late_launches_of(&this_host_thread());
    for (const std::shared_ptr<Late>& launch : own) launch->is_cancelled = true;
    for (const std::shared_ptr<Late>& launch : own) {
      const std::lock_guard stopped(launch->running);
    }
    throw;
  }
}

void Launches::put_off(const std::shared_ptr<Late>& launch, Stream stream) {
  std::unique_lock lock(mutex_);
  const auto entry = late_.emplace(late_.end(), launch);
  lock.unlock();
  if (any_sibling(launch->origin, [this](const Origin& other) { return outcome(other) != Outcome::Nothing; }))
    launch->is_alarmed = true;
  streams_.enqueue(stream, [this, launch, entry] {
    finish(*launch);
    const std::lock_guard guard(mutex_);
    late_.erase(entry);
    if (launch->image->may_wait) --waiting_launches_;
  });
  if (launch->image->may_wait) ++waiting_launches_;
}

void Launches::finish(Late& launch) {
  const std::lock_guard running(launch.running);
  std::optional<Clock::time_point> deadline;
  while (!launch.is_cancelled) {
    if (launch.grid->advance()) return offer(launch.origin, Outcome::Raised, launch.grid->failure());
    if (!launch.is_alarmed) continue;
    if (!deadline) deadline = Clock::now() + std::chrono::nanoseconds(kPatienceNanoseconds);
    if (Clock::now() > *deadline)
      return offer(launch.origin, Outcome::GaveUp,
                   std::make_exception_ptr(KernelError("RuntimeError", kGaveUpMessage)));
  }
}

void Launches::offer(const Origin& origin, Outcome outcome, std::exception_ptr failure) {
  if (!failure) return;
  for (const std::shared_ptr<Late>& launch : late_launches_of(origin.thread)) launch->is_alarmed = true;
  const std::lock_guard lock(mutex_);
  if (failures_[origin.number]) return;
  failures_[origin.number] = std::move(failure);
  outcomes_[origin.number] = outcome;
}

std::exception_ptr Launches::take(Origin& origin, Awaited /*at_hand*/) {
  const std::lock_guard lock(mutex_);
  outcomes_[origin.number] = Outcome::Nothing;
  return std::exchange(failures_[origin.number], nullptr);
}

std::vector<std::shared_ptr<Launches::Late>> Launches::late_launches_of(const HostThread* thread) {
  std::vector<std::shared_ptr<Late>> found;
  const std::lock_guard lock(mutex_);
  for (const std::weak_ptr<Late>& each : late_) {
    std::shared_ptr<Late> launch = each.lock();
    if (launch && launch->origin.thread == thread) found.push_back(std::move(launch));
  }
  return found;
}

}  // namespace kukri::rt::cpu
