#include "runtime/cpu/sanitizer/waits.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

namespace kukri::rt::cpu {

std::optional<std::string> divergence_at_barrier(const KernelImage& image, std::span<const std::int32_t> next) {
  const auto first = std::ranges::find_if(next, [](std::int32_t region) { return region != kExited; });
  if (std::all_of(first, next.end(), [&](std::int32_t region) { return region == *first || region == kExited; }))
    return std::nullopt;
  std::map<std::int32_t, int> counts;
  for (const std::int32_t region : next) {
    if (region != kExited) ++counts[region];
  }
  std::multimap<std::string, int> by_place;
  for (const auto& [region, count] : counts) by_place.emplace(image.regions[region].place, count);
  std::string text;
  bool repeats = false;
  for (const auto& [place, count] : by_place) {
    text += fmt::format("\n  {} {} at {}", count, count == 1 ? "thread waits" : "threads wait", place);
    repeats = repeats || by_place.count(place) > 1;
  }
  if (repeats) text += "\n  each call of a function that holds a barrier is a barrier of its own";
  return text;
}

std::optional<BadMask> find_bad_mask(const KernelImage& image, const Warp& warp, std::uint32_t released) {
  const int lanes = static_cast<int>(warp.next.size());
  const auto kind_of = [&](int lane) {
    return warp.next[lane] == kExited ? Wait::Nothing : image.regions[warp.next[lane]].wait;
  };
  for (int lane = 0; lane < lanes; ++lane) {
    const bool has_mask = is_warp_operation(kind_of(lane)) && kind_of(lane) != Wait::ActiveMask;
    if (has_mask && ((warp.mask[lane] >> lane) & 1U) == 0)
      return BadMask{lane, fmt::format("lane {} is not in its own mask, {:#010x}", lane, warp.mask[lane])};
  }
  for (int lane = 0; lane < lanes; ++lane) {
    const Wait kind = kind_of(lane);
    const std::uint32_t mask = warp.mask[lane];
    if (!is_shuffle(kind) || ((released >> lane) & 1U) == 0) continue;
    const int source = shuffle_source(kind, lane, warp.source_lane[lane]);
    if (source < 0 || source >= kWarpSize) continue;
    const char* const why = ((mask >> source) & 1U) == 0   ? "is not in the mask"
                            : source >= lanes              ? "the block does not have"
                            : warp.next[source] == kExited ? "has ended"
                                                           : nullptr;
    if (why != nullptr)
      return BadMask{
          lane, fmt::format("lane {} shuffles with the mask {:#010x} from lane {}, which {}", lane, mask, source, why)};
  }
  return std::nullopt;
}

}  // namespace kukri::rt::cpu
