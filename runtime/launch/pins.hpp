// What a kernel needs to know of its launches when it is checked, besides their types: the extent that a small array
// takes from an argument, or the block that sizes a shared array. Unlike facts, these decide what the code means.
#pragma once

#include <algorithm>
#include <map>

#include "runtime/launch/facts.hpp"

namespace kukri::rt {

struct Pins {
  bool empty() const { return words.empty() && block == Extents{}; }
  bool hold_for(const Launch& launch, std::span<const std::uint64_t> given) const {
    const auto is_same = [](std::int64_t pinned, std::int64_t extent) { return pinned == 0 || pinned == extent; };
    return std::ranges::equal(block, extents_of(launch.block), is_same) &&
           std::ranges::all_of(words, [&](const auto& pin) { return given[pin.first] == pin.second; });
  }
  bool operator==(const Pins&) const = default;

  std::map<std::size_t, std::uint64_t> words;  ///< By their positions among the launch's.
  Extents block = {};                          ///< 0 along an axis that may differ.
};

}  // namespace kukri::rt
