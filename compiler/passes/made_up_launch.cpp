// Code for a library is tailored to a sample that nobody has launched. These guesses at what the kernel expects decide
// only which real launches its premises hold for.
#include "compiler/ir/graph.hpp"
#include "compiler/passes/sample.hpp"

namespace kukri::passes {

using namespace ir;

namespace {

/// The extents of a made-up histogram, by its rank.
constexpr std::uint64_t kMadeUpBins[] = {0, 1023, 63, 15};
constexpr std::uint64_t kMadeUpOffset = 31;

/// The greatest up to 8 that divides the side. A small block breaks the fewest premises, and the grid should fit
/// exactly.
std::int64_t made_up_block(std::int64_t side) {
  std::int64_t block = 8;
  while (side % block != 0) --block;
  return block;
}

/// What the kernel multiplies the block's index by along an axis, if that looks like the block's extent.
std::optional<std::int64_t> factor_of_block(const Function& kernel, int axis, std::int64_t any_block) {
  const auto narrow = [&](ValueId id) { return kernel[kernel[id].is(kResize) ? kernel[id].operands.front() : id]; };
  std::optional<std::int64_t> factor;
  for_each_instruction(kernel, [&](ValueId, const Instruction& each) {
    for (std::size_t side = 0; each.op == Op::Mul && side < 2; ++side) {
      if (!narrow(each.operands[side]).asks(Special::Block, axis)) continue;
      const std::uint64_t constant = kernel.constant(each.operands[1 - side]).value_or(0);
      if (constant > 0 && constant <= 1024) factor = constant;
      if (narrow(each.operands[1 - side]).asks(Special::BlockDim, axis)) factor = any_block;
    }
  });
  return factor;
}

bool comes_from_memory(const Function& kernel, ValueId value) {
  std::set<ValueId> seen;
  for (ValueIds pending = {value}; !pending.empty();) {
    const ValueId next = pending.back();
    pending.pop_back();
    if (kernel[next].op == Op::Load) return true;
    if (seen.insert(next).second) std::ranges::copy(kernel[next].operands, std::back_inserter(pending));
  }
  return false;
}

void set_extents(const rt::WordLayout::Array& array, std::uint64_t extent, rt::Sample& sample) {
  std::uint64_t stride = array.item_size;
  for (std::size_t word = array.word + array.rank; word > array.word; --word, stride *= extent) {
    sample.words[word] = extent;
    if (array.strided) sample.words[word + array.rank] = stride;
  }
}

/// An array that is updated atomically, where the data say, is taken for a histogram.
void shrink_histograms(const Function& kernel, const rt::WordLayout& layout, rt::Sample& sample) {
  for_each_instruction(kernel, [&](ValueId, const Instruction& each) {
    if (each.op != Op::Atomic || !comes_from_memory(kernel, each.operands.front())) return;
    for (const rt::WordLayout::Array& array : layout.arrays()) {
      if (array.rank < std::size(kMadeUpBins) &&
          kernel.base_of(each.operands.front()) == kernel.parameters()[array.word])
        set_extents(array, kMadeUpBins[array.rank], sample);
    }
  });
}

/// An integer that is added to or taken from another variable is likely to be a radius or an offset, and not a size.
void shrink_offsets(const Function& kernel, const rt::WordLayout& layout, rt::Sample& sample) {
  for_each_instruction(kernel, [&](ValueId, const Instruction& each) {
    for (std::size_t side = each.op == Op::Sub ? 1 : 0; (each.op == Op::Add || each.op == Op::Sub) && side < 2;
         ++side) {
      const Instruction& operand = kernel[each.operands[side]];
      const ValueId value = operand.is(kResize) ? operand.operands.front() : each.operands[side];
      const std::size_t word = std::ranges::find(kernel.parameters(), value) - kernel.parameters().begin();
      const bool is_integer = word < sample.words.size() && (layout.shapes() & rt::word_bit(word)) == 0;
      if (is_integer && kernel.constant(each.operands[1 - side]).value_or(0) == 0)
        sample.words[word] = std::min(sample.words[word], kMadeUpOffset);
    }
  });
}

/// A launch of several axes over flat arrays is taken to have a thread for each element. It gives the side.
std::int64_t fold_flat_arrays(const Function& kernel, const rt::WordLayout& layout, rt::Sample& sample) {
  int axes = 1;
  for_each_instruction(kernel, [&](ValueId, const Instruction& each) {
    if (each.op == Op::Special) axes = std::max(axes, each.axis() + 1);
  });
  const auto side = static_cast<std::uint64_t>(sample.launch.grid.x);
  if (axes == 1 || std::ranges::any_of(layout.arrays(), [](const auto& each) { return each.rank > 1; }))
    return sample.launch.grid.x;
  const std::uint64_t shorter = (axes == 2 ? 4095 : 255) + (side % 2 == 0 ? 1 : 0);
  std::ranges::replace(sample.words, side, shorter);
  for (const rt::WordLayout::Array& array : layout.arrays())
    set_extents(array, shorter * shorter * (axes == 3 ? shorter : 1), sample);
  return static_cast<std::int64_t>(shorter);
}

/// A kernel that divides its one index is taken to have a thread for each element. It gives the number of threads.
std::int64_t widen_flat_launch(const Function& kernel, const rt::WordLayout& layout, rt::Sample& sample) {
  bool divides = false, has_rows = false;
  for_each_instruction(kernel, [&](ValueId, const Instruction& each) {
    divides = divides || (each.op == Op::FloorDiv && !kernel.constant(each.operands[1]));
    has_rows = has_rows || (each.op == Op::Special && each.axis() > 0);
  });
  const rt::WordLayout::Array largest = std::ranges::max(layout.arrays(), {}, &rt::WordLayout::Array::rank);
  if (!divides || has_rows || largest.rank < 2) return sample.launch.grid.x;
  std::uint64_t elements = 1;
  for (std::size_t axis = 1; axis <= largest.rank; ++axis)
    elements = std::min<std::uint64_t>(elements * sample.words[largest.word + axis], rt::kModest);
  for (const rt::WordLayout::Array& array : layout.arrays()) {
    if (array.rank == 1) set_extents(array, elements, sample);
  }
  return static_cast<std::int64_t>(elements);
}

}  // namespace

rt::Sample complete_sample(const Program& program, const rt::WordLayout& layout, rt::Sample sample) {
  if (!sample.is_made_up()) return sample;
  const Function& kernel = program.functions[program.entry];
  sample.launch.grid.x = fold_flat_arrays(kernel, layout, sample);
  shrink_offsets(kernel, layout, sample);
  const std::int64_t side = widen_flat_launch(kernel, layout, sample);
  const std::int64_t any_block = made_up_block(side);
  rt::Extents grid = {1, 1, 1}, block = {1, 1, 1};
  for (int axis = 0; axis < 3; ++axis) {
    bool asks_thread = false, asks_block = false;
    for_each_instruction(kernel, [&](ValueId, const Instruction& each) {
      asks_thread = asks_thread || each.asks(Special::Thread, axis);
      asks_block = asks_block || each.asks(Special::Block, axis);
    });
    const std::optional<std::int64_t> factor = factor_of_block(kernel, axis, any_block);
    if (asks_thread) block[axis] = factor.value_or(any_block);
    if (sample.kind == rt::Sample::Kind::AsLaunched) block[axis] = std::min(block[axis], any_block);
    if (asks_block) grid[axis] = (side - 1) / factor.value_or(1) + 1;
  }
  sample.launch = {{grid[0], grid[1], grid[2]}, {block[0], block[1], block[2]}};
  shrink_histograms(kernel, layout, sample);
  return sample;
}

}  // namespace kukri::passes
