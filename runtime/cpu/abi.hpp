// The contract between code generated for the CPU and the scheduler that runs it.
//
// A kernel is cut into regions wherever a thread may have to wait. A region's code runs a range of a block's
// threads, one after another, each up to its next cut. What a thread keeps between regions is in the block's frame.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

namespace kukri::rt::cpu {

inline constexpr int kWarpSize = 32;

/// What a thread waits for before a region starts. Libraries built ahead of time hold these numbers.
enum class Wait : std::uint8_t {
  Nothing,  ///< The kernel's entry.
  Yield,    ///< The other threads' turn: it is in a loop that may be waiting for one of them.
  Barrier,
  BarrierCount,
  BarrierAnd,
  BarrierOr,
  Grid,
  // The rest are among the lanes of a warp.
  ActiveMask,
  Warp,
  ShuffleIndex,
  ShuffleUp,
  ShuffleDown,
  ShuffleXor,
  VoteAll,
  VoteAny,
  VoteEqual,
  Ballot,
  MatchAny,
  MatchAll,
  Step,  ///< The lanes that wait before an earlier region: one of them may yet touch what it is about to.
};
inline bool is_barrier(Wait wait) { return wait >= Wait::Barrier && wait <= Wait::BarrierOr; }
inline bool is_shuffle(Wait wait) { return wait >= Wait::ShuffleIndex && wait <= Wait::ShuffleXor; }
inline bool is_warp_operation(Wait wait) { return wait >= Wait::ActiveMask && wait <= Wait::MatchAll; }

/// A value of `size` bytes that every thread has. Thread t's is at `frame + offset * capacity + t * size`.
struct Slot {
  std::int64_t offset, size;
};
inline constexpr Slot kNextRegion = {0, 4};   ///< The region that it waits to run, or kExited.
inline constexpr Slot kLaneMask = {4, 4};     ///< The mask of its warp operation.
inline constexpr Slot kOperand = {8, 8};      ///< The value or predicate that it offers.
inline constexpr Slot kSourceLane = {16, 8};  ///< A shuffle's lane or distance.
inline constexpr Slot kResult = {24, 8};      ///< What the operation gives it.
inline constexpr std::int64_t kReservedFrameBytes = 32;
inline constexpr std::int32_t kExited = -1;

struct BlockContext {
  std::uint32_t block_index[3];
  std::uint32_t block_dim[3];
  std::uint32_t grid_dim[3];
  std::uint32_t dynamic_shared_bytes;
  std::uint32_t capacity;  ///< The block's threads, rounded up to whole warps.
  std::byte* shared;
  std::byte* dynamic_shared;
  std::byte* frame;
  void* launch;  ///< The scheduler's own.
  /// Reports an exception. `values` has kFailureValues entries. After them a kernel that runs strips gives the x, y and
  /// z of its thread in the whole grid.
  void (*raise)(const BlockContext* block, std::uint32_t thread, std::uint32_t site, const std::int64_t* values);
};

struct Region {
  /// Runs the threads from `first` up to `last`, numbered with x fastest.
  void (*run)(const BlockContext* block, const std::uint64_t* arguments, std::uint32_t first,
              std::uint32_t last) = nullptr;
  Wait wait = Wait::Nothing;
  std::string place;  ///< "file:line" of the cut before it.
  /// For a Yield, shared by all workers: its loop has kept the rest of a warp waiting for too long, and so may be
  /// waiting for them.
  mutable bool is_waited_out = false;
};

}  // namespace kukri::rt::cpu
