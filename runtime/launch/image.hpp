// A compiled kernel, as the compiler hands it to a device.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "runtime/cpu/abi.hpp"
#include "runtime/launch/failure.hpp"

namespace kukri::rt {

struct Facts;

struct KernelImage {
  std::string name;           ///< As the user wrote it.
  std::vector<bool> written;  ///< For each argument word: whether the kernel can write through it.
  std::vector<FailureSite> failure_sites;
  std::int64_t shared_bytes = 0;    ///< Static shared memory.
  std::int64_t local_bytes = 0;     ///< Local arrays of one thread.
  std::int64_t constant_bytes = 0;  ///< Frozen arrays.
  std::int64_t max_threads = 0;     ///< The declared launch bound, or 0.
  bool cooperative = false;         ///< It synchronises the whole grid.
  bool prints = false;

  // For a GPU.
  std::string entry;
  std::string ptx;
  std::string cubin;         ///< If there is one, it is tried first.
  int shared_carveout = -1;  ///< The preferred percentage of L1 given to shared memory, or -1.

  bool may_wait = false;  ///< It may run until a later launch, or the host, has done something.

  // For the CPU.
  std::vector<cpu::Region> regions;
  std::int64_t frame_bytes = 0;  ///< What each thread keeps from one region to the next.

  /// Keeps native code and captured device arrays alive.
  std::vector<std::shared_ptr<const void>> owners;

  /// Each thread does the work of this many neighbours along x, so a launch's blocks shrink by as much.
  int merged_threads = 1;
  /// If not -1, the kernel runs strips of threads, in rows along this axis: see cpu/strips.hpp.
  int inner_axis = -1;
  std::array<std::int64_t, 3> launched_block = {};  ///< The extents of the blocks that those threads were launched in.
  /// If set, this image is an outline with no code, and this compiles the variant for some facts.
  std::function<std::shared_ptr<const KernelImage>(const Facts&)> specialize;
};

inline bool has_line_info(const std::string& ptx) { return ptx.find("\t.loc\t") != std::string::npos; }

}  // namespace kukri::rt
