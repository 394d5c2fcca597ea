#include "runtime/cpu/block.hpp"

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstdlib>
#include <utility>

#include "runtime/cpu/warp.hpp"
#include "runtime/support/fail.hpp"

namespace kukri::rt::cpu {
namespace {

constexpr std::size_t kAlignment = 256;
/// Rounds of nothing but spinning after which another block gets a turn.
constexpr int kPatience = 256;
/// Rounds of any kind after which it does.
constexpr int kLongestTurn = 1 << 14;
/// Steps of one warp after which the others get a turn.
constexpr int kMostSteps = 256;
/// Rounds for which lanes wait for others of their warp to leave a loop that may be a spin loop.
constexpr int kLongestHold = 1 << 14;

std::size_t round_up(std::size_t value, std::size_t step) { return (value + step - 1) / step * step; }
bool is_grid(Wait wait) { return wait == Wait::Grid; }
bool is_yield(Wait wait) { return wait == Wait::Yield; }

}  // namespace

std::shared_ptr<std::byte> allocate_aligned(std::size_t bytes) {
  void* memory = nullptr;
  if (posix_memalign(&memory, kAlignment, bytes) != 0)
    fail(ErrorKind::Device, "out of memory: {} bytes were asked for", bytes);
  return {static_cast<std::byte*>(memory), std::free};
}

Block::Block(const KernelImage& image, const BlockContext& launch, const std::uint64_t* arguments, Sanitizer* sanitizer)
    : image_(image),
      arguments_(arguments),
      context_{launch},
      threads_(launch.block_dim[0] * launch.block_dim[1] * launch.block_dim[2]),
      has_steps_(std::ranges::count(image.regions, Wait::Step, &Region::wait) > 0) {
  context_.capacity = round_up(threads_, kWarpSize);
  allocate();
  if (sanitizer != nullptr) watcher_ = std::make_unique<Watcher>(*sanitizer, image, context_);
}

void Block::allocate() {
  const std::size_t shared = round_up(image_.shared_bytes, kAlignment);
  const std::size_t dynamic = round_up(context_.dynamic_shared_bytes, kAlignment);
  const std::size_t frame = image_.frame_bytes * context_.capacity;
  if (shared + dynamic + frame == 0) return;
  memory_ = allocate_aligned(shared + dynamic + frame);
  context_.shared = memory_.get();
  context_.dynamic_shared = context_.shared + shared;
  context_.frame = context_.dynamic_shared + dynamic;
  if (frame == 0) return;
  std::fill_n(context_.frame, kReservedFrameBytes * context_.capacity, std::byte{0});
  next_ = slot<std::int32_t>(kNextRegion);
  released_.resize(threads_);
  rounds_held_.resize(context_.capacity / kWarpSize);
}

void Block::start(std::uint64_t number) {
  if (watcher_) watcher_->start(number);
  for (int axis = 0; axis < 3; ++axis) {
    // Dividing would be much of the time that a light block takes.
    const std::uint64_t beyond = number < context_.grid_dim[axis] ? 0 : number / context_.grid_dim[axis];
    context_.block_index[axis] = number - beyond * context_.grid_dim[axis];
    number = beyond;
  }
  started_ = at_grid_ = false;
  std::ranges::fill(rounds_held_, 0);
}

Block::State Block::run() {
  const State state = take_turn();
  if (watcher_) watcher_->report();
  return state;
}

Block::State Block::take_turn() {
  if (!std::exchange(started_, true)) image_.regions.front().run(&context_, arguments_, 0, threads_);
  if (image_.regions.size() == 1) return State::Finished;
  if (std::exchange(at_grid_, false) && release_waiting(is_grid)) {
    if (watcher_) watcher_->pass_grid_barrier({next_, threads_});
    run_released();
  }
  for (int spins = 0, rounds = 0; spins < kPatience; ++rounds) {
    if (rounds == kLongestTurn) return State::Running;
    const std::int32_t first = next_[0];
    if (std::equal(next_ + 1, next_ + threads_, next_)) {
      if (first == kExited) return State::Finished;
      const Wait wait = image_.regions[first].wait;
      if (wait == Wait::Barrier || wait == Wait::Step) {
        if (watcher_ && wait == Wait::Barrier) watcher_->pass_barrier({next_, threads_});
        image_.regions[first].run(&context_, arguments_, 0, threads_);
        continue;
      }
    }
    if (has_steps_ && finish_steps()) continue;
    if (all_live_wait_for(is_barrier)) {
      if (watcher_) watcher_->pass_barrier({next_, threads_});
      compute_barrier_results();
      release_waiting(is_barrier);
    } else if (all_live_wait_for(is_grid)) {
      // On a GPU a block's first thread is the one that tells the grid.
      if (first == kExited) return State::Deadlocked;
      at_grid_ = true;
      return State::AtGrid;
    } else {
      const bool warps = release_warps();
      const bool spinning = has_steps_ ? release_loops_in_order() : release_waiting(is_yield);
      if (!warps && !spinning) return State::Deadlocked;
      spins += spinning ? 1 : 0;
    }
    run_released();
  }
  return State::Spinning;
}

bool Block::finish_steps() {
  bool any = false;
  bool all = true;
  for (std::uint32_t base = 0; base < threads_; base += kWarpSize) {
    const std::span<const std::int32_t> next(next_ + base, std::min<std::uint32_t>(kWarpSize, threads_ - base));
    int steps = 0;
    for (std::uint32_t lanes = 0; steps < kMostSteps && (lanes = lanes_next_in_step(next, image_.regions, false)) != 0;
         ++steps)
      run_lanes(base, lanes);
    any = any || steps > 0;
    all = all && steps < kMostSteps;
  }
  return any && all;
}

void Block::run_lanes(std::uint32_t base, std::uint32_t lanes) {
  const Region& region = image_.regions[next_[base + std::countr_zero(lanes)]];
  while (lanes != 0) {
    const int first = std::countr_zero(lanes);
    const int last = first + std::countr_one(lanes >> first);
    region.run(&context_, arguments_, base + first, base + last);
    lanes = last == kWarpSize ? 0 : lanes >> last << last;
  }
}

template <class Predicate>
bool Block::all_live_wait_for(Predicate waits_for) const {
  for (std::uint32_t thread = 0; thread < threads_; ++thread) {
    if (next_[thread] != kExited && !waits_for(wait_of(thread))) return false;
  }
  return true;
}

template <class Predicate>
bool Block::release_waiting(Predicate waits_for) {
  bool any = false;
  for (std::uint32_t thread = 0; thread < threads_; ++thread) {
    if (next_[thread] == kExited || !waits_for(wait_of(thread))) continue;
    released_[thread] = 1;
    any = true;
  }
  return any;
}

bool Block::release_warps() {
  bool any = false;
  for (std::uint32_t base = 0; base < threads_; base += kWarpSize) {
    const std::uint32_t lanes = std::min<std::uint32_t>(kWarpSize, threads_ - base);
    const Warp warp{{next_ + base, lanes},
                    slot<std::uint32_t>(kLaneMask) + base,
                    slot<std::uint64_t>(kOperand) + base,
                    slot<std::uint64_t>(kSourceLane) + base,
                    slot<std::uint64_t>(kResult) + base};
    std::uint32_t released = complete_warp_operations(warp, image_.regions);
    if (watcher_) watcher_->pass_warp_operations(base, warp, released);
    if (has_steps_ && released == 0) released = lanes_next_in_step(warp.next, image_.regions, true);
    for (std::uint32_t lane = 0; lane < lanes; ++lane) released_[base + lane] = (released >> lane) & 1U;
    any = any || released != 0;
  }
  return any;
}

bool Block::release_loops_in_order() {
  bool any = false;
  for (std::uint32_t base = 0; base < threads_; base += kWarpSize) {
    const std::uint32_t end = std::min(base + kWarpSize, threads_);
    const std::int32_t awaited = awaited_loop({next_ + base, next_ + end}, image_.regions);
    bool holds_others = false;
    for (std::uint32_t thread = base; thread < end; ++thread) {
      if (next_[thread] == kExited) continue;
      const Wait wait = wait_of(thread);
      if (next_[thread] > awaited) {
        holds_others = holds_others || wait == Wait::Step || wait == Wait::Yield;
      } else if (wait == Wait::Yield) {
        released_[thread] = 1;
        any = true;
      }
    }
    int& rounds = rounds_held_[base / kWarpSize];
    rounds = holds_others ? rounds + 1 : 0;
    if (rounds == kLongestHold) {
      std::atomic_ref(image_.regions[awaited].is_waited_out).store(true, std::memory_order_relaxed);
      rounds = 0;
    }
  }
  return any;
}

void Block::compute_barrier_results() {
  std::uint64_t live = 0;
  std::uint64_t count = 0;
  for (std::uint32_t thread = 0; thread < threads_; ++thread) {
    if (next_[thread] == kExited) continue;
    ++live;
    count += slot<std::uint64_t>(kOperand)[thread] != 0 ? 1 : 0;
  }
  for (std::uint32_t thread = 0; thread < threads_; ++thread) {
    if (next_[thread] == kExited) continue;
    std::uint64_t& result = slot<std::uint64_t>(kResult)[thread];
    result = count;
    if (wait_of(thread) == Wait::BarrierAnd) result = count == live ? 1 : 0;
    if (wait_of(thread) == Wait::BarrierOr) result = count > 0 ? 1 : 0;
  }
}

void Block::run_released() {
  for (std::uint32_t first = 0, last = 0; first < threads_; first = last) {
    last = first + 1;
    if (released_[first] == 0) continue;
    while (last < threads_ && released_[last] != 0 && next_[last] == next_[first]) ++last;
    image_.regions[next_[first]].run(&context_, arguments_, first, last);
  }
  std::fill(released_.begin(), released_.end(), 0);
}

std::string Block::describe_deadlock() const {
  const std::uint32_t* const index = context_.block_index;
  std::string text = fmt::format("deadlock in block ({}, {}, {}) of '{}':", index[0], index[1], index[2], image_.name);
  for (std::size_t region = 0; region < image_.regions.size(); ++region) {
    const auto count = std::count(next_, next_ + threads_, static_cast<std::int32_t>(region));
    if (count == 0) continue;
    const Wait wait = image_.regions[region].wait;
    const char* const what = is_barrier(wait) ? "the block" : is_grid(wait) ? "the grid" : "lanes of the warp";
    text += fmt::format("\n  {} {} for {} at {}", count, count == 1 ? "thread waits" : "threads wait", what,
                        image_.regions[region].place);
  }
  return text;
}

}  // namespace kukri::rt::cpu
