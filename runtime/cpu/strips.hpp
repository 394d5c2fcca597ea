// A kernel that cannot tell which block a thread is in runs as plain loops. Each block of its launch is then one
// thread that runs a strip: some rows of the whole grid's threads, or a part of one row.
#pragma once

#include <array>
#include <cstdint>
#include <kukri/launch.hpp>
#include <vector>

namespace kukri::rt::cpu {

/// The words that follow the kernel's own. The first three are the extents of the grid as it was launched.
enum StripWord : std::uint8_t { kGridX, kGridY, kGridZ, kRowLength, kRows, kStripLength, kStripRows, kStripWords };

/// The axis along a row, the one that counts rows, and the one that counts planes.
inline std::array<int, 3> strip_axes(int inner_axis) {
  return {inner_axis, inner_axis == 1 ? 0 : 1, inner_axis == 2 ? 0 : 2};
}

/// Appends those words, and gives the launch that has a block for each strip.
Launch cut_into_strips(const Launch& launch, int inner_axis, int cores, std::vector<std::uint64_t>& words);

}  // namespace kukri::rt::cpu
