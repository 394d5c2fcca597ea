// Where a kernel runs, and with how many threads.
#pragma once

#include <cstdint>

namespace kukri {

/// `Auto` is what KUKRI_TARGET names; failing that the GPU where there is one, and otherwise the CPU.
enum class Target { Auto, Cuda, Cpu };

struct Dim3 {
  Dim3(std::int64_t x = 1, std::int64_t y = 1, std::int64_t z = 1) : x(x), y(y), z(z) {}
  /// From CUDA's `dim3`.
  template <class Other, class = decltype(Other().x + Other().y + Other().z)>
  Dim3(const Other& other) : Dim3(other.x, other.y, other.z) {}

  std::int64_t x, y, z;
};

struct Launch {
  Dim3 grid = {};
  Dim3 block = {};
  std::int64_t shared_bytes = 0;  ///< Dynamic shared memory for each block.
  void* stream = nullptr;         ///< A CUstream; null is the default stream. On the CPU, any address is one.
};

}  // namespace kukri
