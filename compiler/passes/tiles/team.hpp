// A block's threads, and the shared memory through which they pass elements.
#pragma once

#include "compiler/passes/tiles/layout.hpp"
#include "compiler/passes/tiles/rewrite.hpp"

namespace kukri::passes::tiles {

/// Two operations' positions in Source::order, both included.
struct Lifetime {
  std::size_t first = 0, last = SIZE_MAX;
};

/// Shares memory among buffers whose lives do not meet. A barrier must come before a buffer's first store.
class Arena {
 public:
  Arena(std::int64_t limit, std::int64_t taken) : limit_(limit), taken_(taken) {}

  /// Refuses one that does not fit.
  int allocate(std::int64_t bytes, int alignment, Lifetime life, Span span);
  /// For use until the next allocation.
  int borrow(std::int64_t bytes, std::size_t now, Span span);
  /// Memory that has had no other use, and will have none.
  int allocate_fresh(std::int64_t bytes, Span span);
  std::int64_t room() const { return limit_ - taken_; }
  std::int64_t bytes() const { return bytes_; }

 private:
  struct Buffer {
    std::int64_t offset, end;
    Lifetime life;
  };

  int take(std::int64_t offset, std::int64_t bytes, Lifetime life, Span span);

  std::int64_t limit_, taken_, bytes_ = 0;
  std::vector<Buffer> buffers_;
};

/// These take neighbours in memory, from an address that is aligned to their whole size if there are several.
ir::ValueIds load_run(ir::Builder& b, ir::ValueId address, Repr type, int count, int alignment);
void store_run(ir::Builder& b, ir::ValueId address, std::span<const ir::ValueId> items, int alignment);
/// Elements of 8 or 16 bits, as words of 32.
ir::ValueIds pack_words(ir::Builder& b, std::span<const ir::ValueId> items);

/// Layouts use a power of two of the threads. Any others work as their doubles do, but store nothing.
class Team {
 public:
  /// It emits what the entry starts with.
  Team(ir::Program& program, ir::Builder& b, Arena& arena, bool needs_warp);

  int thread_bits() const { return log2_of(threads_); }
  ir::ValueId thread() const { return thread_; }
  /// The warp's number, in a form that ptxas knows to be the same for all its lanes.
  ir::ValueId warp() const { return warp_; }
  ir::ValueId thread_bit(int position);
  ir::ValueId thread_part(const Bits& steps) { return combine_steps(b, thread_, steps); }
  /// Whether the thread is the one that stores its elements, of those that hold them.
  ir::ValueId is_first_holder(const Layout& layout);
  ir::ValueId address(ir::ValueId offset);
  /// Where the thread's element is whose register gives it this step.
  ir::ValueId offset_of(const Placement& placement, const Bits& thread_steps, int step);
  /// Unless it would follow another.
  void barrier();

  void write(const Held& held, const Placement& placement);
  Held read(const Layout& layout, Repr type, const Placement& placement);
  Held convert(const Held& held, const Layout& wanted);

  ir::Builder& b;
  Arena& arena;
  const std::size_t memory;  ///< Among the program's globals.
  std::size_t now = 0;
  bool is_in_loop = false;
  std::function<void()> before_barrier;  ///< The next barrier calls it, once.

 private:
  std::int64_t threads_;
  ir::ValueId thread_, warp_;
};

}  // namespace kukri::passes::tiles
