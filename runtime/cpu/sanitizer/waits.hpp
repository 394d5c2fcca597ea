// Mistakes in how a block's threads wait for one another that do not end in a deadlock.
#pragma once

#include <optional>

#include "runtime/cpu/warp.hpp"
#include "runtime/launch/image.hpp"

namespace kukri::rt::cpu {

/// `next` has each thread's region, as a barrier opens. The result says who waits where, if they are at several.
std::optional<std::string> divergence_at_barrier(const KernelImage& image, std::span<const std::int32_t> next);

struct BadMask {
  int lane = 0;
  std::string fault;
};

/// Looks at the lanes that wait in a warp operation. Those in `released` have just completed theirs.
std::optional<BadMask> find_bad_mask(const KernelImage& image, const Warp& warp, std::uint32_t released);

}  // namespace kukri::rt::cpu
