// A compiled kernel, as the compiler hands it to a device.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "runtime/cpu/abi.hpp"
#include "runtime/launch/demands.hpp"
#include "runtime/launch/failure.hpp"
#include "runtime/launch/tailoring.hpp"

namespace kukri::rt {

struct Facts;

struct KernelImage {
  std::string name;           ///< As the user wrote it.
  std::vector<bool> written;  ///< For each argument word: whether the kernel can write through it.
  std::vector<FailureSite> failure_sites;
  std::int64_t shared_bytes = 0;    ///< Static shared memory.
  std::int64_t tile_bytes = 0;      ///< Dynamic shared memory that a launch gets beyond what it asks for.
  std::int64_t local_bytes = 0;     ///< Local arrays of one thread.
  std::int64_t constant_bytes = 0;  ///< Frozen arrays.
  std::int64_t max_threads = 0;     ///< The declared launch bound, or 0.
  bool cooperative = false;         ///< It synchronises the whole grid.
  bool prints = false;
  bool has_tiles = false;
  bool has_captures = false;  ///< Its code holds the addresses of device arrays.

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

  Demands demands;
  Tailoring tailoring;
  /// If not -1, the kernel runs strips of threads, in rows along this axis: see cpu/strips.hpp.
  int inner_axis = -1;
  /// What was done to its checks and its threads, and what prevented the rest.
  std::string explanation;
  /// For a hot variant: how many ways to regroup it are worth timing.
  int candidates = 1;
  /// The words of the arrays whose every element a launch stores, and none of which it reads.
  std::vector<std::size_t> overwritten;

  /// If set, this image is an outline with no code, and this compiles the variant for some facts. It gives null for a
  /// made-up sample that is not worth stocking.
  std::function<std::shared_ptr<const KernelImage>(const Facts&)> specialize;
  /// If set, these give the variants that earlier runs have used, and keep one for later runs.
  std::function<std::vector<Facts>()> recall;
  std::function<void(const Facts&)> keep;
};

inline bool has_line_info(const std::string& ptx) { return ptx.find("\t.loc\t") != std::string::npos; }

}  // namespace kukri::rt
