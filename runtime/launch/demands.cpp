#include "runtime/launch/demands.hpp"

#include <algorithm>
#include <numeric>
#include <ranges>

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
        shape(words.subspan(word + 1, array.rank)) {
    std::tie(begin, end) = WordLayout::bytes_of(array, words);
  }

  std::int64_t stride(std::size_t axis) const {
    if (array.strided) return static_cast<std::int64_t>(shape.data()[array.rank + axis]);
    const Words faster = array.is_fortran ? shape.first(axis) : shape.subspan(axis + 1);
    return array.item_size *
           static_cast<std::int64_t>(std::reduce(faster.begin(), faster.end(), 1UL, std::multiplies()));
  }

  auto axes() const { return std::views::iota(std::size_t{0}, array.rank); }

  bool repeats() const {
    return begin < end &&
           std::ranges::any_of(axes(), [&](std::size_t axis) { return shape[axis] > 1 && stride(axis) == 0; });
  }

  /// Where its bytes start within a period, and how many there are, if strides of whole periods count for nothing.
  std::pair<std::int64_t, std::int64_t> folded(std::int64_t period) const {
    auto start = static_cast<std::int64_t>(address);
    std::int64_t length = array.item_size;
    for (const std::size_t axis : axes()) {
      const std::int64_t reach =
          stride(axis) % period == 0 ? 0 : stride(axis) * static_cast<std::int64_t>(shape[axis] - 1);
      start += std::min<std::int64_t>(reach, 0);
      length += std::abs(reach);
    }
    return {start % period, length};
  }

  const WordLayout::Array& array;
  std::uint64_t address, begin = 0, end = 0;
  Words shape;
};

/// Views that interleave, as the columns of a matrix do, are apart.
bool are_apart(const Argument& a, const Argument& b) {
  if (std::max(a.begin, b.begin) >= std::min(a.end, b.end)) return true;
  const auto interleave = [&](const Argument& measure) {
    return std::ranges::any_of(measure.axes(), [&](std::size_t axis) {
      const std::int64_t period = std::abs(measure.stride(axis));
      if (period == 0) return false;
      const auto [first, first_length] = a.folded(period);
      const auto [second, second_length] = b.folded(period);
      const std::int64_t gap = (second - first + period) % period;
      return gap >= first_length && period - gap >= second_length;
    });
  };
  return interleave(a) || interleave(b);
}

bool is_met(const Demand& demand, const WordLayout& layout, const Launch& launch, Words words) {
  using enum Demand::Kind;
  if (demand.kind == OneThread)
    return demand.first == 1 ? launch.grid.y * launch.block.y == 1 : launch.grid.z * launch.block.z == 1;
  const Argument first(layout, demand.first, words);
  if (demand.kind == Unrepeated || demand.kind == Copied) return !first.repeats();
  const Argument second(layout, demand.second, words);
  if (demand.kind == SameShape) return std::ranges::equal(first.shape, second.shape);
  if (demand.kind == Apart) return are_apart(first, second);
  return first.begin >= first.end ||
         std::ranges::all_of(first.axes(), [&](std::size_t axis) { return first.stride(axis) == second.stride(axis); });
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
