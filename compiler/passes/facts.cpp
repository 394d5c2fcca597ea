#include "compiler/passes/facts.hpp"

#include "compiler/analysis/writes.hpp"

namespace kukri::passes {

using namespace ir;
using analysis::Interval;
using rt::Facts;

namespace {

bool reaches(const Program& program, bool (*matches)(const Instruction&)) {
  return functions_reaching(program, matches)[program.entry];
}

/// Whether the kernel can address memory that is neither an argument's nor its own.
bool reaches_elsewhere(const Program& program) {
  return !program.captured.empty() || reaches(program, [](const Instruction& each) {
    return each.type == Repr::Ptr && (each.op == Op::Bitcast || each.op == Op::Load);
  });
}

/// Whether it may be watching memory that something outside the launch writes, or does what kukri cannot see into.
bool watches_memory(const Instruction& instruction) {
  switch (instruction.op) {
    case Op::Load: return instruction.has_cache_hint();
    case Op::Wait: return instruction.waits_for(Wait::Yield);
    case Op::Store:
    case Op::Copy:
    case Op::Atomic:
    case Op::CompareSwap:
    case Op::Print:
    case Op::Call: return false;
    default: return instruction.effect() == Effect::Write;
  }
}

bool shares_writes(const Instruction& each) { return each.op == Op::Wait || each.is(kAtomic); }

void assume_shape(Assumptions& assumptions, Special index, Special extent, const rt::Extents& extents) {
  for (int axis = 0; axis < 3; ++axis) {
    assumptions.specials[special_code(index, axis)] = {0, extents[axis] - 1};
    assumptions.specials[special_code(extent, axis)] = {extents[axis], extents[axis]};
  }
}

}  // namespace

Assumptions assumptions_from(const Program& program, std::span<const Type> signature, const Facts& facts) {
  const Function& entry = program.functions[program.entry];
  Assumptions assumptions;
  for (std::size_t word = 0; word < entry.parameters().size(); ++word) {
    const Repr type = entry[entry.parameters()[word]].type;
    Interval& interval = assumptions.parameters.emplace_back(
        (facts.modest & rt::word_bit(word)) != 0 ? Interval{0, rt::kModest} : Interval::whole(type));
    if ((facts.fixed & rt::word_bit(word)) == 0) continue;
    interval.low = interval.high =
        type == Repr::I1 ? zero_extend(facts.values[word], Repr::I8) != 0 : sign_extend(facts.values[word], type);
  }
  const rt::WordLayout layout(signature);
  for (const rt::WordLayout::Array& array : layout.arrays()) {
    for (Interval& extent : std::span(assumptions.parameters).subspan(array.word + 1, array.rank)) {
      extent = extent.meet({0, array.strided ? INT64_MAX : std::int64_t{1} << 62});
    }
  }
  for (int axis = 0; facts.block && axis < 3; ++axis) {
    for (const Special which : {Special::Block, Special::GridDim}) {
      Interval& blocks = assumptions.specials[special_code(which, axis)];
      blocks = blocks.meet({0, rt::kModest / (*facts.block)[axis]});
    }
  }
  if (facts.block) assume_shape(assumptions, Special::Thread, Special::BlockDim, *facts.block);
  if (facts.grid) assume_shape(assumptions, Special::Block, Special::GridDim, *facts.grid);
  if (facts.has(Facts::kUnder8GiB) && !reaches_elsewhere(program))
    assumptions.short_step = facts.has(Facts::kUnder2GiB) ? 1 : 4;
  return assumptions;
}

std::vector<PointerFacts> pointer_facts(const Program& program, std::span<const Type> signature, const Facts& facts) {
  const std::vector<bool> written = analysis::written_parameters(program)[program.entry];
  const bool disjoint = facts.has(Facts::kDisjoint) && !reaches_elsewhere(program) && !reaches(program, watches_memory);
  // LLVM would carry an unaliased array's values across a barrier or an atomic, which only one that nobody writes
  // allows.
  const bool writes_are_private = !reaches(program, shares_writes);
  std::vector<PointerFacts> pointers(written.size());
  const rt::WordLayout layout(signature);
  for (const rt::WordLayout::Array& array : layout.arrays()) {
    const bool unaliased = disjoint && (writes_are_private || !written[array.word]);
    pointers[array.word] = {unaliased, unaliased && !written[array.word], facts.has(Facts::kAligned)};
  }
  return pointers;
}

}  // namespace kukri::passes
