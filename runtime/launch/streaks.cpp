#include "runtime/launch/streaks.hpp"

#include <algorithm>
#include <bit>

namespace kukri::rt {
namespace {

constexpr int kMostHotVariants = 6;
/// It doubles with each hot variant, so a program whose shapes keep drifting compiles ever less often.
constexpr std::int64_t kLaunchesUntilHot = 8;
/// Enough for the levels of a multigrid.
constexpr std::size_t kStreaks = 12;

std::uint64_t changed_since(const Facts& earlier, std::span<const std::uint64_t> words) {
  std::uint64_t changed = 0;
  for (std::size_t word = 0; word < earlier.values.size(); ++word)
    changed |= earlier.values[word] != words[word] ? word_bit(word) : 0;
  return changed;
}

}  // namespace

Streaks::Verdict Streaks::count(const Facts& facts, std::span<const std::uint64_t> words,
                                const GrowingList<Variant>& variants) {
  if (!facts.block || ripened_ == kMostHotVariants) return {};
  std::uint64_t digest = facts.block->front();
  for (std::uint64_t rest = layout_.shapes(); rest != 0; rest &= rest - 1)
    digest = digest * 31 + words[std::countr_zero(rest)];
  const auto streak = std::ranges::find_if(streaks_, [&](const Streak& each) {
    return each.digest == digest && each.facts.grid == facts.grid && each.facts.block == facts.block &&
           (changed_since(each.facts, words) & layout_.shapes()) == 0;
  });
  if (streak == streaks_.end()) {
    begin(digest, facts, words);
    return {};
  }
  if (streak->is_ripe) return {true};
  // An integer that has differed from a hot variant's is one that changes, though perhaps only now and then.
  for (const Variant& earlier : variants) {
    const std::uint64_t changed = earlier.facts.is_recalled ? 0 : changed_since(earlier.facts, words);
    if ((changed & layout_.shapes()) == 0) streak->facts.fixed &= ~changed;
  }
  streak->facts.fixed &= ~changed_since(streak->facts, words);
  streak->facts.meet(facts);
  if (++streak->launches < kLaunchesUntilHot << ripened_) return {};
  ++ripened_;
  streak->is_ripe = true;
  return {true, streak->facts};
}

void Streaks::begin(std::uint64_t digest, const Facts& facts, std::span<const std::uint64_t> words) {
  // One that makes way leaves its storage.
  Streak& fresh = streaks_.size() < kStreaks ? streaks_.emplace_back() : streaks_[next_replaced_++ % kStreaks];
  fresh.digest = digest;
  fresh.facts = facts;
  fresh.facts.fixed = layout_.integers();
  fresh.facts.values.assign(words.begin(), words.begin() + std::bit_width(layout_.integers()));
  fresh.launches = 1;
  fresh.is_ripe = false;
}

void Streaks::end(const Facts& hot) {
  std::erase_if(streaks_, [&](const Streak& each) {
    return each.is_ripe && each.facts.grid == hot.grid && each.facts.block == hot.block &&
           (changed_since(each.facts, hot.values) & layout_.shapes()) == 0;
  });
}

}  // namespace kukri::rt
