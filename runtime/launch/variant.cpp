#include "runtime/launch/variant.hpp"

namespace kukri::rt {

bool Variant::fits(const Launch& launch, std::span<const std::uint64_t> words) const {
  const Tailoring& tailoring = image->tailoring;
  const std::int64_t threads =
      tailoring.regroups() ? tailoring.threads : launch.block.x * launch.block.y * launch.block.z;
  const KernelResources& resources = kernel->resources();
  if (threads > resources.max_threads || !tailoring.holds_for(launch, words)) return false;
  if (!image->cooperative) return true;
  return launch.shared_bytes >= 0 &&
         launch.grid.x * launch.grid.y * launch.grid.z <=
             std::int64_t{resources.processors} * kernel->resident_blocks(threads, launch.shared_bytes);
}

void Variant::launch(const Launch& launch, std::span<std::uint64_t> words) const {
  if (!image->tailoring.regroups()) return kernel->launch(launch, words);
  thread_local std::vector<std::uint64_t> all;
  all.assign(words.begin(), words.end());
  const Launch regrouped = image->tailoring.regroup(launch, all);
  kernel->launch(regrouped, all);
}

}  // namespace kukri::rt
