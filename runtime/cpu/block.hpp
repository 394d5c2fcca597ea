// One block's memory, and the order in which its threads run.
#pragma once

#include <memory>
#include <vector>

#include "runtime/cpu/sanitizer/watcher.hpp"
#include "runtime/launch/image.hpp"

namespace kukri::rt::cpu {

/// Memory for any alignment that a kernel may ask for.
std::shared_ptr<std::byte> allocate_aligned(std::size_t bytes);

class Block {
 public:
  enum class State {
    Finished,
    Running,   ///< It has had a long turn, and may be waiting for another block in a way that cannot be seen.
    Spinning,  ///< Its threads have been waiting for a while, perhaps for another block.
    AtGrid,    ///< Its live threads all wait for the grid.
    Deadlocked,
  };

  /// `launch` holds what is the same for every block. Code that calls the sanitizer's hooks needs a `sanitizer`.
  Block(const KernelImage& image, const BlockContext& launch, const std::uint64_t* arguments, Sanitizer* sanitizer);

  /// Becomes the block with this number, x fastest. One object serves many blocks in turn.
  void start(std::uint64_t number);
  /// Runs until the block ends or has to wait. A block that was AtGrid goes past that point. Throws what the
  /// sanitizer finds.
  State run();
  /// Which threads wait where.
  std::string describe_deadlock() const;

 private:
  template <class T>
  T* slot(Slot which) const {
    return reinterpret_cast<T*>(context_.frame + which.offset * context_.capacity);
  }
  Wait wait_of(std::uint32_t thread) const { return image_.regions[next_[thread]].wait; }

  void allocate();
  State take_turn();
  /// Takes each warp through its Steps. Returns whether there were any, and none is left that could be taken.
  bool finish_steps();
  /// Lanes that all wait before one region.
  void run_lanes(std::uint32_t base, std::uint32_t lanes);
  bool release_warps();
  /// Releases the lanes that yield, but for those that are further on than a loop which their warp awaits.
  bool release_loops_in_order();
  template <class Predicate>
  bool release_waiting(Predicate waits_for);
  template <class Predicate>
  bool all_live_wait_for(Predicate waits_for) const;
  void compute_barrier_results();
  void run_released();

  const KernelImage& image_;
  const std::uint64_t* arguments_;
  WatchedContext context_;
  std::uint32_t threads_;
  bool has_steps_;
  std::shared_ptr<std::byte> memory_;
  std::int32_t* next_ = nullptr;
  std::vector<std::uint8_t> released_;
  std::vector<int> rounds_held_;  ///< For each warp, how long some lanes have waited for the others' loop.
  std::unique_ptr<Watcher> watcher_;
  bool started_ = false;
  bool at_grid_ = false;
};

}  // namespace kukri::rt::cpu
