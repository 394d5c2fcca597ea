// How the points of a space are dealt out to blocks and threads.
//
// A block takes a box of points, its *tile*. A thread takes a smaller box, its *patch*, and runs all of those points
// together, an instruction at a time.
#pragma once

#include <functional>

#include "compiler/passes/regroup/space.hpp"

namespace kukri::passes::regroup {

/// Along one axis, each thread takes `run` neighbouring points. Then the next thread does, and all that `repeats`.
struct Share {
  int patch() const { return run * repeats; }
  int tile() const { return threads * patch(); }
  /// From a thread's first point.
  int offset_of(int point) const { return point / run * threads * run + point % run; }
  auto operator<=>(const Share&) const = default;

  int threads = 1, run = 1, repeats = 1;
};

/// Where atomic updates are gathered, if both would do.
enum class Gathering : std::uint8_t { Nowhere, Registers, SharedMemory };

struct Plan {
  int threads() const { return product(&Share::threads); }
  int patch() const { return product(&Share::patch); }
  /// A bit for each axis along which a thread, or a block, has more than one point.
  unsigned patched_axes() const { return axes_with(&Share::patch); }
  unsigned tiled_axes() const { return axes_with(&Share::tile); }
  /// Those along which the lanes of a warp may differ.
  unsigned lane_axes() const {
    unsigned axes = 0;
    int lanes = 1;
    for (const std::size_t axis : order) {
      if (shares[axis].threads > 1 && lanes % rt::cpu::kWarpSize != 0) axes |= 1U << axis;
      lanes *= shares[axis].threads;
    }
    return axes;
  }

  std::size_t space = 0;           ///< Among those that there are to choose from.
  std::vector<std::size_t> order;  ///< Of the axes. Neighbouring threads and blocks lie along the first.
  std::array<Share, kMostAxes> shares;
  int chunk = 0;  ///< If not 0, loops read through shared memory, this many passes at a time.
  Gathering gathering = Gathering::Nowhere;
  bool is_serial = false;       ///< For the CPU: a block is one thread, which goes through its patch in loops.
  bool is_as_launched = false;  ///< It only describes the user's own launch.
  double cycles = 0;            ///< As estimated.

 private:
  template <class Member>
  int product(Member member) const {
    int all = 1;
    for (const Share& share : shares) all *= std::invoke(member, share);
    return all;
  }

  unsigned axes_with(int (Share::*count)() const) const {
    unsigned axes = 0;
    for (std::size_t axis = 0; axis < kMostAxes; ++axis) axes |= (shares[axis].*count)() > 1 ? 1U << axis : 0;
    return axes;
  }
};

}  // namespace kukri::passes::regroup
