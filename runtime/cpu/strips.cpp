#include "runtime/cpu/strips.hpp"

#include <algorithm>

namespace kukri::rt::cpu {

Launch cut_into_strips(const Launch& launch, int inner_axis, int cores, std::vector<std::uint64_t>& words) {
  // Enough strips that the cores end together, each large enough that starting it costs nothing.
  constexpr double kStripsForEachCore = 64;
  constexpr double kLargestStrip = 1 << 14;
  constexpr std::int64_t kVector = 16;
  const auto& [grid, block, shared_bytes, stream] = launch;
  const std::int64_t threads[] = {grid.x * block.x, grid.y * block.y, grid.z * block.z};
  const auto [along, across, through] = strip_axes(inner_axis);
  const double all = static_cast<double>(threads[0] * threads[1]) * static_cast<double>(threads[2]);
  auto size = static_cast<std::int64_t>(std::clamp(all / cores / kStripsForEachCore, 1.0, kLargestStrip));
  if (size > kVector) size -= size % kVector;
  const std::int64_t length = std::min(size, threads[along]);
  const std::int64_t rows = size / length;
  for (const std::int64_t word : {grid.x, grid.y, grid.z, threads[along], threads[across], length, rows})
    words.push_back(word);
  return {{(threads[along] - 1) / length + 1, (threads[across] - 1) / rows + 1, threads[through]}, 1, 0, stream};
}

}  // namespace kukri::rt::cpu
