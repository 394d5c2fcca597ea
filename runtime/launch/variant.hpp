// One variant of a kernel, loaded on a device.
#pragma once

#include "runtime/launch/device.hpp"
#include "runtime/launch/facts.hpp"

namespace kukri::rt {

class Contest;

struct Variant {
  /// Whether it can run a launch that has its facts.
  bool fits(const Launch& launch, std::span<const std::uint64_t> words) const;
  /// The launch is as the user gave it.
  void launch(const Launch& launch, std::span<std::uint64_t> words) const;

  Facts facts;
  std::shared_ptr<const KernelImage> image;
  std::unique_ptr<LoadedKernel> kernel;
  std::shared_ptr<Contest> contest;  ///< If there is one, it picks what runs in this one's place.
};

/// For one of WordLayout::stock_facts(). Only the last is of use if its threads are not regrouped.
inline bool is_worth_stocking(const Facts& facts, const KernelImage& image) {
  return image.tailoring.regroups() || facts.sample->kind == Sample::Kind::AsLaunched;
}

}  // namespace kukri::rt
