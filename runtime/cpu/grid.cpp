#include "runtime/cpu/grid.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdio>
#include <list>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>

#include "runtime/cpu/block.hpp"
#include "runtime/cpu/thread_pool.hpp"

namespace kukri::rt::cpu {
namespace {

using Clock = std::chrono::steady_clock;

/// How long a launch that may be waiting for the host, or for a later launch, keeps its thread.
constexpr std::chrono::milliseconds kLongestStall{20};

/// Deals out blocks. Each worker starts in a stretch of its own, whose data its cache may hold from the last launch,
/// and then helps with the others'.
class Stretches {
 public:
  Stretches() = default;
  Stretches(std::uint64_t blocks, int count, std::uint64_t batch) : stretches_(count), batch_(batch) {
    for (int i = 0; i < count; ++i) {
      stretches_[i].next = blocks / count * i;
      stretches_[i].end = i + 1 < count ? blocks / count * (i + 1) : blocks;
    }
  }

  /// The first block of a batch, and its end; equal once none is left. `emptied` starts at 0 for each worker.
  std::pair<std::uint64_t, std::uint64_t> take(std::size_t& emptied) {
    for (; emptied < stretches_.size(); ++emptied) {
      Stretch& stretch = stretches_[(worker_number() + emptied) % stretches_.size()];
      const std::uint64_t first = stretch.next.fetch_add(batch_);
      if (first < stretch.end) return {first, std::min(first + batch_, stretch.end)};
    }
    return {};
  }

 private:
  struct alignas(64) Stretch {
    std::atomic<std::uint64_t> next;
    std::uint64_t end;
  };

  std::vector<Stretch> stretches_;
  std::uint64_t batch_ = 1;
};

/// What the workers of one launch share.
class Grid final : public RunningGrid {
 public:
  Grid(const KernelImage& image, const Launch& launch, std::vector<std::uint64_t> arguments, int cores)
      : image_(image),
        arguments_(std::move(arguments)),
        blocks_(launch.grid.x * launch.grid.y * launch.grid.z),
        unfinished_(blocks_) {
    const auto set = [](std::uint32_t (&to)[3], const Dim3& from) {
      to[0] = from.x;
      to[1] = from.y;
      to[2] = from.z;
    };
    set(context_.block_dim, launch.block);
    set(context_.grid_dim, launch.grid);
    context_.dynamic_shared_bytes = launch.shared_bytes + image_.tile_bytes;
    context_.launch = this;
    context_.raise = raise;
    if (calls_hooks(image)) sanitizer_ = std::make_unique<Sanitizer>();
    workers_ = sanitizer_ ? 1 : static_cast<int>(std::min<std::uint64_t>(cores, blocks_));
    // Blocks that may wait for earlier ones start strictly in order.
    const bool waits = std::ranges::any_of(
        image.regions, [](const Region& r) { return r.wait == Wait::Yield || r.wait == Wait::Grid; });
    stretches_ = waits ? Stretches(blocks_, 1, 1)
                       : Stretches(blocks_, workers_, std::clamp<std::uint64_t>(blocks_ / workers_ / 32, 1, 256));
  }

  bool advance() override {
    Interrupts interrupts;
    is_suspending_ = false;
    has_suspended_ = !suspended_.empty();
    share_ = std::ssize(suspended_) / workers_ + 1;
    run_in_parallel(workers_, interrupts, [&] {
      try {
        std::list<Parked> parked;
        Parked fresh;
        const auto share = [&] { work(parked, fresh, interrupts); };
        interrupts.run(std::cref(share));
        if (parked.empty()) return;
        const std::lock_guard lock(mutex_);
        suspended_.splice(suspended_.end(), parked);
      } catch (...) {
        report(std::current_exception());
      }
    });
    if (image_.prints) std::fflush(stdout);
    interrupts.throw_if_stopped();
    return !is_suspending_;
  }

  std::exception_ptr failure() const override { return failure_; }

 private:
  struct Parked {
    std::unique_ptr<Block> block;
    std::uint64_t awaited_round = 0;  ///< It may go on once this many grid synchronisations are complete.
    bool waits = false;
  };

  static void raise(const BlockContext* block, std::uint32_t thread, std::uint32_t site, const std::int64_t* values) {
    Grid& grid = *static_cast<Grid*>(block->launch);
    if (grid.failed_) return;
    FailureRecord record;
    for (int axis = 0; axis < 3; ++axis) {
      record.block[axis] = block->block_index[axis];
      record.thread[axis] = thread % block->block_dim[axis];
      thread /= block->block_dim[axis];
      if (grid.image_.inner_axis < 0 && !grid.image_.tailoring.regroups()) continue;
      record.block[axis] = values[kFailureValues + axis];
      record.thread[axis] = values[kFailureValues + 3 + axis];
    }
    std::copy_n(values, kFailureValues, record.values);
    grid.report(std::make_exception_ptr(KernelError(grid.image_.failure_sites[site], record)));
  }

  void report(std::exception_ptr failure) {
    if (!failed_.exchange(true)) failure_ = std::move(failure);
  }

  /// An interrupt may jump out of any block, so what needs freeing is the caller's.
  void work(std::list<Parked>& parked, Parked& fresh, Interrupts& interrupts) {
    bool more = true;
    std::size_t emptied = 0;
    std::optional<Clock::time_point> stalled_since;
    while ((more || !parked.empty() || has_suspended_) && !is_suspending_ && !interrupts.should_stop()) {
      if (has_suspended_) resume_some(parked);
      const bool room = parked.size() < kMaxResidentBlocks;
      if (more && room) {
        const auto [first, end] = stretches_.take(emptied);
        more = first < end;
        for (std::uint64_t number = first; number < end; ++number) {
          if (!fresh.block) fresh = {std::make_unique<Block>(image_, context_, arguments_.data(), sanitizer_.get())};
          fresh.block->start(number);
          if (take_turn(fresh)) {
            parked.push_back(std::exchange(fresh, {}));
          } else {
            stalled_since.reset();
          }
        }
      } else {
        std::this_thread::yield();
      }
      for (auto each = parked.begin(); each != parked.end() && !interrupts.should_stop();) {
        // After an exception, what a parked block waits for may never come.
        const bool ends = (failed_ && each->waits) || (each->awaited_round <= rounds_ && !take_turn(*each));
        if (ends) stalled_since.reset();
        each = ends ? parked.erase(each) : std::next(each);
      }
      if (!image_.may_wait || parked.empty() || has_suspended_) continue;
      if (!stalled_since) stalled_since = Clock::now();
      if (Clock::now() - *stalled_since > kLongestStall) is_suspending_ = true;
    }
  }

  /// Takes a worker's share of the blocks that the last call of advance() left.
  void resume_some(std::list<Parked>& parked) {
    const std::lock_guard lock(mutex_);
    const auto count = std::min(std::ssize(suspended_), share_);
    parked.splice(parked.end(), suspended_, suspended_.begin(), std::next(suspended_.begin(), count));
    has_suspended_ = !suspended_.empty();
  }

  /// Runs a block as far as it goes. Returns whether it has more to do.
  bool take_turn(Parked& parked) {
    const Block::State state = parked.block->run();
    parked.waits = state != Block::State::Running;
    if (state == Block::State::Running || state == Block::State::Spinning) return true;
    if (state == Block::State::Deadlocked) {
      report(std::make_exception_ptr(KernelError("RuntimeError", parked.block->describe_deadlock())));
    }
    if (!image_.cooperative) return false;
    const std::lock_guard lock(mutex_);
    const bool waits = state == Block::State::AtGrid;
    parked.awaited_round = waits ? rounds_ + 1 : 0;
    waits ? ++arrived_ : --unfinished_;
    if (arrived_ == blocks_) {
      arrived_ = 0;
      ++rounds_;
    } else if (arrived_ > 0 && arrived_ == unfinished_) {
      report(std::make_exception_ptr(
          KernelError("RuntimeError",
                      fmt::format("deadlock in '{}': {} of its {} blocks ended, and the rest wait for the whole grid",
                                  image_.name, blocks_ - unfinished_, blocks_))));
    }
    return waits;
  }

  const KernelImage& image_;
  std::vector<std::uint64_t> arguments_;
  BlockContext context_{};
  std::uint64_t blocks_;
  int workers_ = 1;
  std::unique_ptr<Sanitizer> sanitizer_;
  Stretches stretches_;

  std::mutex mutex_;
  std::uint64_t unfinished_, arrived_ = 0;
  std::atomic<std::uint64_t> rounds_ = 0;

  std::list<Parked> suspended_;
  std::ptrdiff_t share_ = 0;
  std::atomic<bool> is_suspending_ = false, has_suspended_ = false;

  std::atomic<bool> failed_ = false;
  std::exception_ptr failure_;
};

}  // namespace

std::unique_ptr<RunningGrid> make_grid(const KernelImage& image, const Launch& launch,
                                       std::vector<std::uint64_t> arguments, int cores) {
  return std::make_unique<Grid>(image, launch, std::move(arguments), cores);
}

}  // namespace kukri::rt::cpu
