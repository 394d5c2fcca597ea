// A GPU's memory. What the program drops is kept for its next allocations, since the driver frees only after a wait.
//
// A block is used again once nothing can reach it any more:
// - If only kukri knows its address, that is when the streams in which it was used have passed the place of its drop.
//   Work in the same stream need not wait for that. Any other is made to wait, on the GPU.
// - If other code knows its address, that is after the next wait for the whole device.
// - If a graph has captured it, that is after the graph's end too.
// - If another process has a handle for it, never.
#pragma once

#include <span>

#include "runtime/cuda/lulls.hpp"
#include "runtime/launch/device.hpp"

namespace kukri::rt::cuda {

/// Safe to use from many threads, and never destroyed. The context must be current, but to drop memory.
class Pool {
 public:
  Pool(const Era& era, Fences& fences, Lulls& lulls);

  /// Null if there is no room. With a stream, it is as Device::allocate_in_order() says.
  std::shared_ptr<std::byte> allocate(std::size_t bytes, MemoryKind kind, std::optional<StreamHandle> stream);
  void expose(Address address, Reach reach);
  bool is_device_memory(Address address);

  /// Calls `submit`, which gives the stream work that may use the memory at any of these words.
  template <class Submit>
  void use(StreamHandle stream, std::span<const std::uint64_t> words, Submit submit) {
    const std::optional<StreamId> id =
        has_blocks_.load(std::memory_order_relaxed) ? admit(stream, words) : std::nullopt;
    submit();
    if (id) fences_.mark(stream, *id);
  }

  /// Calls `wait`, which waits for the whole device.
  template <class Wait>
  void wait_for_device(Wait wait) {
    const std::uint64_t drops = drops_;
    wait();
    end_quarantine(drops);
  }

  /// Frees all that has been dropped, which waits for the GPU.
  void trim() { give_back(0); }
  /// The bytes of device memory that trim() would free.
  std::size_t held_bytes();

 private:
  struct Block {
    Address address;
    std::size_t size;
    MemoryKind kind;
    Reach reach = Reach::Kukri;
    bool is_live = true;
    int graphs = 0;
    std::uint64_t drop = 0;                      ///< The number of its latest drop.
    std::vector<StreamId> streams;               ///< In which it has been used, but for the legacy one.
    std::vector<std::shared_ptr<Fence>> fences;  ///< Until these have passed, its last owner's work may use it.
  };

  std::shared_ptr<std::byte> hand_out(Block& block);
  Block* take_spare(std::size_t bytes, std::optional<StreamHandle> stream);
  Block* take_from_driver(std::size_t bytes, MemoryKind kind, Reach reach);
  /// Gives the stream's id, if a fence has to follow the work.
  std::optional<StreamId> admit(StreamHandle stream, std::span<const std::uint64_t> words);
  void lend_to_graph(StreamHandle stream, std::span<const std::uint64_t> words);
  void drop(Block& block) noexcept;
  void end_quarantine(std::uint64_t drops);
  void give_back(std::size_t kept_bytes);

  // These need the lock.
  Block* live_block_at(Address address);
  /// What is due to go back to the driver does so in a lull.
  void shelve(Block& block);
  bool is_over_limit() const;

  Era era_;
  Fences& fences_;
  Lulls& lulls_;
  std::size_t limit_;
  std::atomic<bool> has_blocks_ = false, has_ordered_blocks_ = false;
  std::atomic<bool> has_early_reuse_ =
      false;  // A block has been handed out ahead of a fence outside the legacy stream.
  std::atomic<std::uint64_t> drops_ = 0;

  ShortMutex freeing_;  // Held until the driver has what was taken from the shelves.
  ShortMutex mutex_;
  std::map<Address, Block> blocks_;
  // The three shelves of dropped blocks.
  std::map<std::pair<std::size_t, std::uint64_t>, Block*> spare_;  // The smallest first, and then the latest.
  std::vector<Block*> quarantined_;                                // Until a wait for the whole device.
  std::vector<Block*> unusable_;                                   // Pinned, managed or shared with another process.
  std::size_t kept_bytes_ = 0, unusable_bytes_ = 0;
  bool has_chore_ = false;
};

}  // namespace kukri::rt::cuda
