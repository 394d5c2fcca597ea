#include "compiler/passes/sample.hpp"

#include "compiler/ir/edit.hpp"

namespace kukri::passes {

using namespace ir;

namespace {

/// An axis up to this long is likely to be the same in every launch, as a colour's or a filter's is.
constexpr std::int64_t kShortExtent = 16;

}  // namespace

void assume_sizes(const rt::WordLayout& layout, analysis::Premises& premises, Assumptions& assumptions) {
  const auto fix_if = [&](std::size_t word, auto is_likely_to_stay) {
    const auto value = static_cast<std::int64_t>(premises.sample().words[word]);
    if (is_likely_to_stay(value) && premises.assume_equal(premises.word(word, Repr::I64), premises.constant(value)))
      assumptions.parameters[word] = {value, value};
  };
  if (premises.sample().kind == rt::Sample::Kind::Wary) return;
  for (const rt::WordLayout::Array& array : layout.arrays()) {
    for (std::size_t word = array.word + 1; word <= array.word + array.rank; ++word) {
      fix_if(word, [](std::int64_t extent) { return extent <= kShortExtent; });
      if (array.strided)
        fix_if(word + array.rank,
               [&](std::int64_t stride) { return stride > 0 && stride <= kShortExtent * array.item_size; });
    }
  }
}

bool merge_same_arrays(Function& kernel, const rt::WordLayout& layout, analysis::Premises& p) {
  if (p.facts().has(rt::Facts::kDisjoint) || !p.facts().has(rt::Facts::kSameOrDisjoint))
    return p.facts().has(rt::Facts::kDisjoint);
  const auto word = [&](std::size_t position) { return p.word(position, Repr::I64); };
  Replacements replacements;
  for (const rt::WordLayout::Array& array : layout.arrays()) {
    for (const rt::WordLayout::Array& earlier : layout.arrays()) {
      if (&earlier == &array) break;
      const analysis::Term gap = p.sub(word(array.word), word(earlier.word));
      if (p.assume_at_least(p.max(gap, p.sub(p.constant(0), gap)), 1)) continue;
      if (array.rank != earlier.rank || array.strided != earlier.strided || array.item_size != earlier.item_size)
        return false;
      for (std::size_t part = 0; part <= array.rank * (array.strided ? 2 : 1); ++part) {
        if (!p.assume_equal(word(array.word + part), word(earlier.word + part))) return false;
        replacements.add(kernel.parameters()[array.word + part], kernel.parameters()[earlier.word + part]);
      }
      break;
    }
  }
  replacements.apply_to(kernel);
  return true;
}

void assume_no_larger(const Function& kernel, analysis::Premises& p) {
  constexpr std::int64_t kFactor = 8;
  if (p.sample().kind != rt::Sample::Kind::Real || p.facts().grid) return;
  const auto limit = [&](analysis::Term size) {
    if (const std::int64_t now = p.sampled(size).value_or(-1); now >= 0 && now <= rt::kModest)
      p.assume_at_most(size, kFactor * (now + 1));
  };
  for (int axis = 0; axis < 3; ++axis) limit(p.grid(axis));
  for (std::size_t word = 0; word < kernel.parameters().size(); ++word) {
    const Repr type = kernel[kernel.parameters()[word]].type;
    if (type == Repr::I32 || type == Repr::I64) limit(p.word(word, type));
  }
}

Assumptions assume_any_grouping(Assumptions assumptions) {
  for (int axis = 0; axis < 3; ++axis) {
    for (const Special which : {Special::Thread, Special::Block}) {
      analysis::Interval& index = assumptions.specials[special_code(which, axis)];
      index.high = std::max<analysis::Interval::Bound>(index.high, 1);
    }
  }
  return assumptions;
}

}  // namespace kukri::passes
