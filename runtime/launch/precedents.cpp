#include "runtime/launch/precedents.hpp"

#include <algorithm>
#include <bit>

namespace kukri::rt {
namespace {

/// Enough for buffers that take turns. Where addresses never come back, it bounds what is spent in vain.
constexpr int kMostPrecedents = 8;

}  // namespace

const Variant* Precedents::find(const Launch& launch, std::span<const std::uint64_t> words) const {
  const auto same = [](const Dim3& a, const Dim3& b) { return a.x == b.x && a.y == b.y && a.z == b.z; };
  for (const Precedent& each : all_) {
    if (std::ranges::all_of(each.words, [&](const auto& word) { return words[word.first] == word.second; }) &&
        same(each.launch.grid, launch.grid) && same(each.launch.block, launch.block) &&
        each.launch.shared_bytes == launch.shared_bytes)
      return each.variant;
  }
  return nullptr;
}

void Precedents::add(const Variant& variant, const Launch& launch, std::span<const std::uint64_t> words) {
  if (count_ >= kMostPrecedents) return;
  Precedent precedent{launch, {}, &variant};
  const auto add = [&](std::size_t word) { precedent.words.emplace_back(word, words[word]); };
  // These are all that facts are drawn from.
  for (const WordLayout::Array& array : layout_.arrays()) {
    for (std::size_t part = 0; part <= array.rank * (array.strided ? 2 : 1); ++part) add(array.word + part);
  }
  for (std::uint64_t rest = layout_.integers() & ~layout_.shapes(); rest != 0; rest &= rest - 1)
    add(std::countr_zero(rest));
  // Premises may be about any word.
  for (const Formula& formula : variant.image->tailoring.formulas) {
    if (formula.kind == Formula::Kind::Word) add(formula.left);
  }
  const std::lock_guard lock(adding_);
  all_.add(std::move(precedent));
  ++count_;
}

}  // namespace kukri::rt
