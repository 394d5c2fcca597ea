#include "runtime/launch/demands.hpp"

#include <algorithm>
#include <numeric>

#include "runtime/launch/device.hpp"
#include "runtime/launch/facts.hpp"
#include "runtime/support/fail.hpp"

namespace kukri::rt {
namespace {

using Words = std::span<const std::uint64_t>;

struct Argument {
  Argument(const WordLayout& layout, std::size_t word, Words words)
      : array(*std::ranges::find(layout.arrays(), word, &WordLayout::Array::word)),
        address(words[word]),
        shape(words.subspan(word + 1, array.rank)),
        strides(words.subspan(word + 1 + array.rank, array.strided ? array.rank : 0)) {
    std::tie(begin, end) = WordLayout::bytes_of(array, words);
  }

  /// What the distance between any two of its elements is a multiple of.
  std::int64_t spacing() const {
    std::int64_t common = array.strided ? 0 : array.item_size;
    for (std::size_t axis = 0; axis < strides.size(); ++axis) {
      if (shape[axis] > 1) common = std::gcd(common, static_cast<std::int64_t>(strides[axis]));
    }
    return common;
  }

  bool repeats() const {
    for (std::size_t axis = 0; axis < strides.size(); ++axis) {
      if (shape[axis] > 1 && strides[axis] == 0) return begin < end;
    }
    return false;
  }

  const WordLayout::Array& array;
  std::uint64_t address, begin = 0, end = 0;
  Words shape, strides;
};

/// Views that interleave, as the columns of a matrix do, are apart.
bool are_apart(const Argument& a, const Argument& b) {
  if (std::max(a.begin, b.begin) >= std::min(a.end, b.end)) return true;
  const std::int64_t period = std::gcd(a.spacing(), b.spacing());
  if (period == 0) return false;
  const std::int64_t gap = (static_cast<std::int64_t>(b.address - a.address) % period + period) % period;
  return gap >= a.array.item_size && period - gap >= b.array.item_size;
}

bool is_met(const Demand& demand, const WordLayout& layout, const Launch& launch, Words words) {
  using enum Demand::Kind;
  if (demand.kind == OneThread)
    return demand.first == 1 ? launch.grid.y * launch.block.y == 1 : launch.grid.z * launch.block.z == 1;
  const Argument first(layout, demand.first, words);
  if (demand.kind == Unrepeated || demand.kind == Copied) return !first.repeats();
  const Argument second(layout, demand.second, words);
  if (demand.kind == SameShape) return std::ranges::equal(first.shape, second.shape);
  return demand.kind == Apart ? are_apart(first, second) : std::ranges::equal(first.strides, second.strides);
}

}  // namespace

void check_demands(const Demands& demands, const WordLayout& layout, const Launch& launch, Words words) {
  for (const Demand& each : demands) {
    if (!is_met(each, layout, launch, words)) fail(ErrorKind::Value, "{}", each.refusal);
  }
}

DemandedCopies::DemandedCopies(const Demands& demands, const WordLayout& layout, Device& device, void* stream,
                               std::span<std::uint64_t> words) {
  constexpr std::uint64_t kAlignment = 256;  // A variant may rely on the original's.
  for (const Demand& each : demands) {
    if (each.kind != Demand::Kind::Copied) continue;
    const Argument given(layout, each.first, words);
    if (given.begin >= given.end) continue;
    std::shared_ptr<std::byte> room = device.allocate_in_order(given.end - given.begin + kAlignment, stream);
    std::byte* const copy = room.get() + (given.begin - reinterpret_cast<std::uintptr_t>(room.get())) % kAlignment;
    device.copy(copy, reinterpret_cast<const void*>(given.begin), given.end - given.begin, stream);
    const std::uint64_t moved = given.address - given.begin + reinterpret_cast<std::uintptr_t>(copy);
    copies_.push_back({&words[each.first], given.address, moved, std::move(room)});
  }
  for (const Copy& each : copies_) *each.word = each.moved;
}

DemandedCopies::~DemandedCopies() {
  for (const Copy& each : copies_) *each.word = each.original;
}

}  // namespace kukri::rt
