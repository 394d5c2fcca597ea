#include "compiler/passes/sample.hpp"

#include "compiler/ir/graph.hpp"

namespace kukri::passes {

using namespace ir;

namespace {

/// An axis up to this long is likely to be the same in every launch, as a colour's or a filter's is.
constexpr std::int64_t kShortExtent = 16;
/// A small block breaks the fewest premises.
constexpr std::int64_t kMadeUpBlock = 8;
constexpr std::uint64_t kMadeUpBins = 1024;

/// What the kernel multiplies the block's index by along an axis, if that looks like the block's extent.
std::optional<std::int64_t> factor_of_block(const Function& kernel, int axis) {
  const auto narrow = [&](ValueId id) { return kernel[kernel[id].is(kResize) ? kernel[id].operands.front() : id]; };
  std::optional<std::int64_t> factor;
  for_each_instruction(kernel, [&](ValueId, const Instruction& each) {
    for (std::size_t side = 0; each.op == Op::Mul && side < 2; ++side) {
      if (!narrow(each.operands[side]).asks(Special::Block, axis)) continue;
      const std::uint64_t constant = kernel.constant(each.operands[1 - side]).value_or(0);
      if (constant > 0 && constant <= 1024) factor = constant;
      if (narrow(each.operands[1 - side]).asks(Special::BlockDim, axis)) factor = kMadeUpBlock;
    }
  });
  return factor;
}

/// An array of one axis that is updated atomically is taken for a histogram.
void shrink_histograms(const Program& program, const rt::WordLayout& layout, rt::Sample& sample) {
  const Function& kernel = program.functions[program.entry];
  for_each_instruction(kernel, [&](ValueId, const Instruction& each) {
    for (const rt::WordLayout::Array& array : layout.arrays()) {
      if (each.op == Op::Atomic && array.rank == 1 &&
          kernel.base_of(each.operands.front()) == kernel.parameters()[array.word])
        sample.words[array.word + 1] = std::min(sample.words[array.word + 1], kMadeUpBins);
    }
  });
}

}  // namespace

rt::Sample complete_sample(const Program& program, const rt::WordLayout& layout, rt::Sample sample) {
  if (sample.kind != rt::Sample::Kind::MadeUp) return sample;
  const Function& kernel = program.functions[program.entry];
  const std::int64_t side = sample.launch.grid.x;
  rt::Extents grid = {1, 1, 1}, block = {1, 1, 1};
  for (int axis = 0; axis < 3; ++axis) {
    bool asks_thread = false, asks_block = false;
    for_each_instruction(kernel, [&](ValueId, const Instruction& each) {
      asks_thread = asks_thread || each.asks(Special::Thread, axis);
      asks_block = asks_block || each.asks(Special::Block, axis);
    });
    const std::optional<std::int64_t> factor = factor_of_block(kernel, axis);
    if (asks_thread) block[axis] = factor.value_or(kMadeUpBlock);
    if (asks_block) grid[axis] = std::max<std::int64_t>(side / factor.value_or(1), 1);
  }
  sample.launch = {{grid[0], grid[1], grid[2]}, {block[0], block[1], block[2]}};
  shrink_histograms(program, layout, sample);
  return sample;
}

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
