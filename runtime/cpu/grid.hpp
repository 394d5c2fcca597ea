// Runs one launch on the CPU: hands blocks to the thread pool, and parks those that wait for other blocks.
#pragma once

#include <exception>
#include <kukri/launch.hpp>

#include "runtime/launch/image.hpp"

namespace kukri::rt::cpu {

/// How many blocks may have started without finishing; the most that can synchronise as a grid.
inline constexpr int kMaxResidentBlocks = 4096;

class RunningGrid {
 public:
  virtual ~RunningGrid() = default;

  /// Runs until every block has ended, and then gives true. A kernel that may wait also returns if no block has ended
  /// for a while, and any thread can then go on with it. An interrupt is thrown at once.
  virtual bool advance() = 0;
  /// The first exception that a thread raised, or null.
  virtual std::exception_ptr failure() const = 0;
};

/// It runs nothing yet. The image must outlive it.
std::unique_ptr<RunningGrid> make_grid(const KernelImage& image, const Launch& launch,
                                       std::vector<std::uint64_t> arguments, int cores);

}  // namespace kukri::rt::cpu
