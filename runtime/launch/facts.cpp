#include "runtime/launch/facts.hpp"

#include <algorithm>
#include <bit>
#include <map>
#include <utility>

namespace kukri::rt {
namespace {

struct Footprint {
  std::uint64_t begin, end;
  bool has_modest_extents;
};

[[gnu::always_inline]] inline Footprint footprint_of(const WordLayout::Array& array, const std::uint64_t* words) {
  const std::uint64_t* const extents = words + array.word + 1;
  const std::uint64_t address = words[array.word];
  Footprint range{address, address + array.item_size, true};
  std::uint64_t count = 1;
  for (std::size_t axis = 0; axis < array.rank; ++axis) {
    count *= extents[axis];
    range.has_modest_extents = range.has_modest_extents && extents[axis] <= kModest;
    if (!array.strided) continue;
    const std::uint64_t stride = extents[array.rank + axis];
    (static_cast<std::int64_t>(stride) < 0 ? range.begin : range.end) += stride * (extents[axis] - 1);
  }
  if (!array.strided || count == 0) range = {address, address + count * array.item_size, range.has_modest_extents};
  return range;
}

/// False only if each axis steps past all that the axes with shorter steps span.
bool may_overlap_itself(const WordLayout::Array& array, const std::uint64_t* words) {
  const std::uint64_t* const extents = words + array.word + 1;
  const auto step = [&](std::size_t axis) { return std::abs(static_cast<std::int64_t>(extents[array.rank + axis])); };
  for (std::size_t axis = 0; axis < array.rank; ++axis) {
    if (extents[axis] <= 1) continue;
    auto span = static_cast<std::uint64_t>(array.item_size);
    for (std::size_t other = 0; other < array.rank; ++other) {
      if (other != axis && extents[other] > 1 && step(other) <= step(axis)) span += step(other) * (extents[other] - 1);
    }
    if (std::cmp_less(step(axis), span)) return true;
  }
  return false;
}

}  // namespace

bool Facts::hold_for(const Facts& launch, std::span<const std::uint64_t> words) const {
  if ((flags & ~launch.flags) != 0 || (modest & ~launch.modest) != 0) return false;
  if ((block && block != launch.block) || (grid && grid != launch.grid)) return false;
  for (std::uint64_t rest = fixed; rest != 0; rest &= rest - 1) {
    if (values[std::countr_zero(rest)] != words[std::countr_zero(rest)]) return false;
  }
  return true;
}

void Facts::meet(const Facts& other) {
  flags &= other.flags;
  modest &= other.modest;
  if (block != other.block) block.reset();
  if (grid != other.grid) grid.reset();
}

WordLayout::WordLayout(std::span<const Type> signature) {
  for (const Type type : signature) add(type);
}

void WordLayout::add(Type type) {
  if (type.is(TypeKind::Tuple) || type.is(Form::Instance) || type.is(Form::Partial) || type.is(Form::Keywords)) {
    for (const Type member : type.members()) add(member);
    return;
  }
  const bool is_array = type.is(TypeKind::Array);
  if (is_array)
    arrays_.push_back({parts_.size(), static_cast<std::size_t>(type.rank()), type.layout() == Layout::Any,
                       type.element().item_size(), type.layout() == Layout::F});
  for (const Repr part : type.parts()) {
    if (is_integer(part)) integers_ |= word_bit(parts_.size());
    if (is_integer(part) && is_array) shapes_ |= word_bit(parts_.size());
    has_bare_pointers_ = has_bare_pointers_ || (part == Repr::Ptr && !is_array);
    parts_.push_back(part);
  }
}

std::pair<std::uint64_t, std::uint64_t> WordLayout::bytes_of(const Array& array, std::span<const std::uint64_t> words) {
  const Footprint range = footprint_of(array, words.data());
  return {range.begin, range.end};
}

Facts WordLayout::facts_of(const Launch& launch, std::span<const std::uint64_t> words,
                           const std::vector<bool>& written) const {
  Facts facts{.flags = Facts::kAligned, .grid = extents_of(launch.grid)};
  if (!has_bare_pointers_)
    facts.flags |= Facts::kDisjoint | Facts::kSameOrDisjoint | Facts::kUnder2GiB | Facts::kUnder8GiB;
  for (const Array& array : arrays_) {
    const Footprint range = footprint_of(array, words.data());
    const std::uint64_t gibibytes = range.has_modest_extents ? (range.end - range.begin) >> 30U : UINT64_MAX;
    if (gibibytes >= 2) facts.flags &= ~Facts::kUnder2GiB;
    if (gibibytes >= 8) facts.flags &= ~Facts::kUnder8GiB;
    if (words[array.word] % 16 != 0) facts.flags &= ~Facts::kAligned;
    if (!written[array.word]) continue;
    if (array.strided && may_overlap_itself(array, words.data()))
      facts.flags &= ~(Facts::kDisjoint | Facts::kSameOrDisjoint);
    for (const Array& other : arrays_) {
      if (&other == &array) continue;
      const Footprint theirs = footprint_of(other, words.data());
      if (std::max(range.begin, theirs.begin) >= std::min(range.end, theirs.end)) continue;
      facts.flags &= ~(Facts::kDisjoint | (words[other.word] == words[array.word] ? 0 : Facts::kSameOrDisjoint));
    }
  }
  for (std::uint64_t rest = integers_; rest != 0; rest &= rest - 1) {
    const int word = std::countr_zero(rest);
    const std::uint64_t value = parts_[word] == Repr::I64 ? words[word] : sign_extend(words[word], parts_[word]);
    if (value <= kModest) facts.modest |= word_bit(word);
  }
  const auto is_modest = [](std::int64_t blocks, std::int64_t threads) { return blocks * threads <= kModest; };
  if (std::ranges::equal(extents_of(launch.grid), extents_of(launch.block), is_modest))
    facts.block = extents_of(launch.block);
  return facts;
}

bool WordLayout::is_large(const Launch& launch, std::span<const std::uint64_t> words) const {
  constexpr double kLarge = 1 << 16;
  const auto& [grid, block, shared_bytes, stream] = launch;
  if (static_cast<double>(grid.x * block.x) * static_cast<double>(grid.y * block.y * grid.z * block.z) >= kLarge)
    return true;
  return std::ranges::any_of(arrays_, [&](const Array& array) {
    double elements = 1;
    for (const std::uint64_t extent : words.subspan(array.word + 1, array.rank))
      elements *= static_cast<double>(extent);
    return elements >= kLarge;
  });
}

std::vector<std::uint64_t> WordLayout::outline_of(std::span<const std::uint64_t> words) const {
  constexpr std::uint64_t kApart = std::uint64_t{1} << 40, kAlignment = 256;
  std::vector<std::uint64_t> outline(words.size());
  std::map<std::uint64_t, std::uint64_t> addresses;
  for (std::size_t word = 0; word < words.size(); ++word) {
    const std::uint64_t value = words[word];
    if (parts_[word] == Repr::Ptr) {
      outline[word] = addresses.try_emplace(value, (word + 1) * kApart + value % kAlignment).first->second;
    } else if (!is_float(parts_[word])) {
      outline[word] = value;
    }
  }
  return outline;
}

std::optional<Facts> WordLayout::testable_facts() const {
  Facts facts{.flags = Facts::kUnder8GiB, .modest = integers_};
  for (const Array& array : arrays_) {
    if (array.strided || array.item_size < 4) facts.flags |= Facts::kUnder2GiB;
    if (array.word + 2 * array.rank >= kTrackedWords) return std::nullopt;
  }
  return has_bare_pointers_ ? std::nullopt : std::optional(facts);
}

std::vector<Facts> WordLayout::stock_facts() const {
  std::optional<Facts> facts = testable_facts();
  if (!facts || arrays_.empty()) return {};
  facts->flags |= Facts::kDisjoint | Facts::kAligned;
  const bool has_rows = std::ranges::max(arrays_, {}, &Array::rank).rank > 1;
  std::vector<Facts> all;
  for (const Sample::Kind kind : {Sample::Kind::ShortRows, Sample::Kind::LongRows, Sample::Kind::AsLaunched}) {
    if (kind == Sample::Kind::ShortRows && !has_rows) continue;
    all.emplace_back(*facts).sample = made_up_sample(kind);
    // Rows of any length are not aligned anyway.
    if (kind == Sample::Kind::LongRows && has_rows) all.back().flags &= ~Facts::kAligned;
  }
  return all;
}

/// Every extent and integer is one large number. For regrouping it is an odd multiple of 7, which only the made-up
/// block divides.
std::shared_ptr<const Sample> WordLayout::made_up_sample(Sample::Kind kind) const {
  constexpr std::uint64_t kSides[] = {(1 << 24) - 1, (1 << 24) - 1, 8183, 511, 133};
  const bool has_short_rows = kind == Sample::Kind::ShortRows;
  const std::size_t highest = std::ranges::max(arrays_, {}, &Array::rank).rank;
  const std::uint64_t odd = kSides[std::min(highest - (has_short_rows ? 1 : 0), std::size(kSides) - 1)];
  const std::uint64_t side = kind == Sample::Kind::AsLaunched ? std::bit_ceil(odd) : odd;
  Sample sample{.kind = kind, .launch = {static_cast<std::int64_t>(side), 1}};
  for (const Repr part : parts_) sample.words.push_back(part == Repr::I32 || part == Repr::I64 ? side : 1);
  for (const Array& array : arrays_) {
    std::uint64_t* const extents = &sample.words[array.word] + 1;
    if (has_short_rows && array.rank == highest) extents[array.rank - 1] = 3;
    std::uint64_t stride = array.item_size;
    for (std::size_t axis = array.rank; array.strided && axis-- > 0; stride *= extents[axis])
      extents[array.rank + axis] = stride;
  }
  return std::make_shared<Sample>(std::move(sample));
}

}  // namespace kukri::rt
