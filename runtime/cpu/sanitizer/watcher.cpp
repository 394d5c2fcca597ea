#include "runtime/cpu/sanitizer/watcher.hpp"

#include <cstring>
#include <utility>

#include "runtime/cpu/sanitizer/waits.hpp"
#include "runtime/support/fail.hpp"

namespace kukri::rt::cpu {
namespace {

/// "(x, y, z)" for a number that counts x fastest.
std::string coordinates(std::uint64_t number, const std::uint32_t (&extents)[3]) {
  const std::uint64_t row = number / extents[0];
  return fmt::format("({}, {}, {})", number % extents[0], row % extents[1], row / extents[1]);
}

/// The larger it is, the more it takes to order the two.
int distance(const Stamp& a, const Stamp& b) {
  return a.block != b.block ? 2 : a.thread / kWarpSize != b.thread / kWarpSize ? 1 : 0;
}

bool lies_in(const std::byte* address, const std::byte* start, std::size_t bytes) {
  return reinterpret_cast<std::uintptr_t>(address) - reinterpret_cast<std::uintptr_t>(start) < bytes;
}

template <class Word>
Word word_at(const void* address) {
  Word word;
  std::memcpy(&word, address, sizeof word);
  return word;
}

/// A call of memcmp would be a quarter of the time that an access takes.
bool same_bytes(const void* a, const void* b, std::size_t bytes) {
  if (bytes == 4) return word_at<std::uint32_t>(a) == word_at<std::uint32_t>(b);
  return bytes == 8 ? word_at<std::uint64_t>(a) == word_at<std::uint64_t>(b) : std::memcmp(a, b, bytes) == 0;
}

/// For a number, which has at most 8 bytes.
bool is_written(std::span<const std::uint8_t> flags) {
  constexpr std::uint64_t kNone = 0;
  return flags.empty() || same_bytes(flags.data(), &kNone, flags.size());
}

}  // namespace

/// One access of shared or global memory, as it meets the stamps of each cell.
class Watcher::Visit {
 public:
  Visit(Watcher& watcher, const Touch& touch, Space space)
      : stamp(watcher.order_.stamp(touch.thread, touch.site)),
        shadow(space == Space::Shared ? watcher.shared_ : watcher.sanitizer_.global_),
        watcher_(watcher),
        space_(space) {}

  bool follows(const Stamp& earlier) const {
    // Another block's stamp in shared memory is from the time when that block had the memory.
    return watcher_.order_.precedes(earlier, stamp.thread) || (space_ == Space::Shared && earlier.block != stamp.block);
  }

  /// Whether this thread made that write, and nothing has synchronised since. Any other access would have raced with
  /// it.
  bool still_owns(const Stamp& write) const {
    return write.time == stamp.time && write.block == stamp.block && write.thread == stamp.thread && !write.agreed;
  }

  void must_follow(const Stamp& earlier) const {
    if (!follows(earlier)) watcher_.find_race(earlier, stamp, space_);
  }

  void must_follow_both(const Shadow::Cell& cell, Plane plane) const {
    if (cell.has(plane)) must_follow(cell.get(plane));
    if (cell.has(plane + 1)) must_follow(cell.get(plane + 1));
  }

  /// Keeps the two that are furthest apart: a later access that follows both has most likely followed the rest.
  void keep_among(const Shadow::Cell& cell, Plane plane) const {
    const Stamp first = cell.get(plane);
    if (follows(first)) return cell.set(plane, stamp);
    const Stamp second = cell.get(plane + 1);
    if (distance(first, stamp) > distance(first, second) || follows(second)) cell.set(plane + 1, stamp);
  }

  Stamp stamp;
  Shadow& shadow;

 private:
  Watcher& watcher_;
  Space space_;
};

Watcher::Watcher(Sanitizer& sanitizer, const KernelImage& image, WatchedContext& context)
    : sanitizer_(sanitizer),
      image_(image),
      context_(context),
      raise_(std::exchange(context.raise, raise)),
      order_(sanitizer.order_, context.block_dim[0] * context.block_dim[1] * context.block_dim[2]),
      shared_bytes_(context.frame - context.shared),
      frame_bytes_(image.frame_bytes * context.capacity) {
  context.watcher = this;
}

void Watcher::raise(const BlockContext* block, std::uint32_t thread, std::uint32_t site, const std::int64_t* values) {
  const Watcher& watcher = *static_cast<const WatchedContext*>(block)->watcher;
  // What has been found came first, and may be the exception's cause.
  if (!watcher.sanitizer_.finding_.empty()) return;
  watcher.sanitizer_.stopped_ = true;
  watcher.raise_(block, thread, site, values);
}

void Watcher::start(std::uint64_t block) {
  order_.start(block);
  last_read_ = {};
  unwritten_.declare(context_.shared, shared_bytes_);
}

void Watcher::pass_barrier(std::span<const std::int32_t> next) {
  report();
  if (sanitizer_.stopped_) return;
  if (const std::optional<std::string> places = divergence_at_barrier(image_, next)) {
    find(fmt::format("the threads of block {} of '{}' wait at different barriers:{}",
                     coordinates(order_.block(), context_.grid_dim), image_.name, *places));
    report();
  }
  order_.pass_barrier();
}

void Watcher::pass_grid_barrier(std::span<const std::int32_t> next) {
  pass_barrier(next);
  order_.pass_grid_barrier();
}

void Watcher::pass_warp_operations(std::uint32_t first_thread, const Warp& warp, std::uint32_t released) {
  if (sanitizer_.stopped_) return;
  if (const std::optional<BadMask> bad = find_bad_mask(image_, warp, released)) {
    find(fmt::format("bad mask in '{}': {}, at {} in block {}, thread {}", image_.name, bad->fault,
                     image_.regions[warp.next[bad->lane]].place, coordinates(order_.block(), context_.grid_dim),
                     coordinates(first_thread + bad->lane, context_.block_dim)));
    return report();
  }
  while (released != 0) {
    const int lane = std::countr_zero(released);
    const bool has_mask = image_.regions[warp.next[lane]].wait != Wait::ActiveMask;
    if (has_mask) order_.join_lanes(first_thread, warp.mask[lane]);
    released &= has_mask ? ~warp.mask[lane] : released - 1;
  }
}

void Watcher::report() const {
  if (!sanitizer_.finding_.empty()) throw KernelError("RuntimeError", sanitizer_.finding_);
  if (sanitizer_.out_of_memory_) fail(ErrorKind::Device, "out of memory while sanitizing '{}'", image_.name);
}

Watcher::Located Watcher::locate(const Touch& touch) {
  if (lies_in(touch.address, context_.shared, shared_bytes_ + frame_bytes_)) {
    return {lies_in(touch.address, context_.shared, shared_bytes_) ? Space::Shared : Space::Local,
            unwritten_.flags_of(touch.address, touch.bytes)};
  }
  const std::span<std::uint8_t> flags = sanitizer_.stack_.flags_of(touch.address, touch.bytes);
  return {flags.empty() ? Space::Global : Space::Local, flags};
}

void Watcher::declare_local(const std::byte* address, std::size_t bytes) {
  (lies_in(address, context_.frame, frame_bytes_) ? unwritten_ : sanitizer_.stack_).declare(address, bytes);
}

void Watcher::access(const Touch& touch, Access kind) {
  const auto [space, unwritten] = locate(touch);
  if (kind != Access::Signal && !is_written(unwritten)) find_unwritten(touch, space);
  if (kind >= Access::Signal) std::ranges::fill(unwritten, 0);
  if (space != Space::Local) record(touch, space, kind);
}

void Watcher::read_record(const Touch& touch) {
  const auto [space, unwritten] = locate(touch);
  if (!unwritten.empty() && std::ranges::all_of(unwritten, std::identity())) find_unwritten(touch, space);
  if (space != Space::Local) record(touch, space, Access::Read);
}

void Watcher::record(const Touch& touch, Space space, Access kind) {
  const Visit visit(*this, touch, space);
  last_read_ = {touch.thread, kind == Access::Read ? touch.address : nullptr, touch.bytes, 0};
  const bool changes = kind >= Access::Signal;
  const bool observes = kind == Access::Poll || kind == Access::Observe;
  visit.shadow.for_each_cell(touch.address, touch.bytes, [&](const Shadow::Cell& cell) {
    const Stamp write = cell.get(kWrite);
    if (!changes && visit.still_owns(write)) return;
    if (cell.has(kWrite) && (changes || !write.agreed)) visit.must_follow(write);
    if (kind == Access::Read) visit.must_follow_both(cell, kAtomics);
    if (changes) visit.must_follow_both(cell, kReads);
    // Having seen their result, the thread comes after the cell's atomic operations, so the last one in can reset it.
    if (observes) {
      cell.clear(kAtomics);
      cell.clear(kAtomics + 1);
    }
    visit.keep_among(cell, changes ? kAtomics : observes ? kPolls : kReads);
  });
  if (observes) order_.observe(touch.thread, touch.address);
  if (changes) order_.publish(touch.thread, touch.address, space == Space::Shared);
}

void Watcher::write(const Touch& touch, const void* value) {
  const auto [space, unwritten] = locate(touch);
  std::ranges::fill(unwritten, 0);
  if (space == Space::Local) return;
  const auto changes_nothing = [&] { return same_bytes(touch.address, value, touch.bytes); };
  // Storing back what has just been read matters only to another write, and the read already races with that.
  const bool was_read = std::exchange(last_read_.address, nullptr) == touch.address;
  if (was_read && last_read_.thread == touch.thread && last_read_.bytes == touch.bytes && changes_nothing()) return;
  Visit visit(*this, touch, space);
  visit.shadow.for_each_cell(touch.address, touch.bytes, [&](const Shadow::Cell& cell) {
    const Stamp last = cell.get(kWrite);
    if (visit.still_owns(last)) return cell.set(kWrite, visit.stamp);
    // Threads that all store one value, such as a flag, get the same result in any order.
    visit.stamp.agreed = (last.agreed || !visit.follows(last)) && changes_nothing();
    if (!visit.stamp.agreed) {
      visit.must_follow(last);
      visit.must_follow_both(cell, kReads);
      visit.must_follow_both(cell, kPolls);
    }
    visit.must_follow_both(cell, kAtomics);
    cell.set(kWrite, visit.stamp);
  });
}

void Watcher::find_unwritten(const Touch& touch, Space space) {
  if (!sanitizer_.finding_.empty()) return;
  find(fmt::format("'{}' reads {} memory that has not been written:\n  {}", image_.name,
                   space == Space::Shared ? "shared" : "local", describe(order_.stamp(touch.thread, touch.site))));
  // If a thread that has not had its turn writes it before the next barrier, the race says more.
  sanitizer_.stopped_ = space != Space::Shared;
}

void Watcher::find_race(const Stamp& earlier, const Stamp& later, Space space) {
  if (sanitizer_.stopped_) return;
  static constexpr const char* kMissing[] = {
      "no syncwarp or barrier lies between them", "no barrier lies between them",
      "only a grid's sync, or fences on both sides of an atomic operation, can order two blocks"};
  const char* const missing = order_.precedes_after_fence(earlier, later.thread)
                                  ? "the second thread has seen the first one's signal, but has no fence after that"
                                  : kMissing[distance(earlier, later)];
  sanitizer_.finding_.clear();
  find(fmt::format("data race in the {} memory of '{}':\n  {}\n  {}\n  {}",
                   space == Space::Shared ? "shared" : "global", image_.name, describe(earlier), describe(later),
                   missing));
}

void Watcher::find(std::string finding) {
  if (sanitizer_.finding_.empty()) sanitizer_.finding_ = std::move(finding);
  sanitizer_.stopped_ = true;
}

std::string Watcher::describe(const Stamp& access) const {
  const FailureSite& site = image_.failure_sites[access.site];
  return fmt::format("{} at {}:{} in block {}, thread {}", site.message, site.file, site.line,
                     coordinates(access.block, context_.grid_dim), coordinates(access.thread, context_.block_dim));
}

}  // namespace kukri::rt::cpu
