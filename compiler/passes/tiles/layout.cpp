#include "compiler/passes/tiles/layout.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

namespace kukri::passes::tiles {

int log2_of(std::int64_t power) { return static_cast<int>(std::bit_width(static_cast<std::uint64_t>(power))) - 1; }

Bits run_of(int first, int count) {
  Bits bits(std::max(count, 0));
  std::iota(bits.begin(), bits.end(), first);
  return bits;
}

Bits joined(std::initializer_list<Bits> parts) {
  Bits all;
  for (const Bits& part : parts) all.insert(all.end(), part.begin(), part.end());
  return all;
}

int position_of(const Bits& bits, int bit) {
  const auto found = std::ranges::find(bits, bit);
  return found == bits.end() ? -1 : static_cast<int>(found - bits.begin());
}

int combined(const Bits& steps, int bits) {
  int sum = 0;
  for (std::size_t i = 0; i < steps.size(); ++i) sum ^= ((bits >> i) & 1) * steps[i];
  return sum;
}

Bits index_steps(Bits bits) {
  for (int& bit : bits) bit = bit < 0 ? 0 : 1 << bit;
  return bits;
}

Layout Layout::leading(const Bits& bits) const {
  Bits rest = registers;
  std::erase_if(rest, [&](int bit) { return position_of(bits, bit) >= 0; });
  return {joined({bits, rest}), threads};
}

Layout Layout::trailing(const Bits& bits) const {
  Layout moved = leading(bits);
  std::ranges::rotate(moved.registers, moved.registers.begin() + std::ssize(bits));
  return moved;
}

Layout Layout::renamed(const Bits& names) const {
  Layout result = *this;
  for (int& bit : result.registers) bit = names[bit];
  for (int& bit : result.threads) bit = bit < 0 ? -1 : names[bit];
  std::erase(result.registers, -1);
  return result;
}

Layout dealt(const Bits& order, int leading_bits, int thread_bits) {
  Layout layout;
  for (int i = 0; i < std::ssize(order); ++i)
    (i >= leading_bits && i < leading_bits + thread_bits ? layout.threads : layout.registers).push_back(order[i]);
  layout.threads.resize(thread_bits, -1);
  return layout;
}

Bits names_without(int bits, int first, int count) {
  return joined({run_of(0, first), Bits(count, -1), run_of(first, bits - first - count)});
}

Held Held::in(const Layout& wanted) const {
  Bits steps;
  for (const int bit : wanted.registers) {
    const int position = position_of(layout.registers, bit);
    steps.push_back(position < 0 ? 0 : 1 << position);
  }
  Held result{wanted, {}};
  for (int i = 0; i < wanted.count(); ++i) result.items.push_back(items[combined(steps, i)]);
  return result;
}

Bits Placement::steps_of(const Bits& bits) const {
  Bits all;
  for (const int bit : bits) all.push_back(bit < 0 ? 0 : steps[bit]);
  return all;
}

ArrayOrder::ArrayOrder(const ir::Function& function, const ir::Instruction& access)
    : axes(tile_axes(function, access)), item_size(ir::TileType::of(access).item_size()) {
  const auto merit = [&](const ir::TileAxis& axis) {
    return std::pair(axis.bits > 0, function.constant(axis.stride) == static_cast<std::uint64_t>(item_size));
  };
  for (std::size_t i = 0; i < axes.size(); ++i) inner = merit(axes[i]) >= merit(axes[inner]) ? i : inner;
  order = Layout{run_of(0, ir::TileType::of(access).bits), {}}
              .leading(run_of(axes[inner].first_bit, axes[inner].bits))
              .registers;
  const bool may_be_contiguous = !function.constant(axes[inner].stride) || merit(axes[inner]).second;
  if (may_be_contiguous && access.bytes() == item_size && access.op != ir::Op::TileAdd)
    widest = std::min(axes[inner].bits, log2_of(kVectorBytes / item_size));
}

Layout ArrayOrder::coalesced(int thread_bits) const {
  return dealt(order, std::clamp(static_cast<int>(order.size()) - thread_bits, 0, widest), thread_bits);
}

Layout ArrayOrder::suiting(const Layout& layout) const {
  constexpr int kSectorBytes = 32;
  const auto run_length = [&](const Layout& each) {
    const Bits lanes(each.threads.begin(), each.threads.begin() + kLaneBits);
    int length = vector_bits(each);
    while (length < axes[inner].bits && position_of(lanes, order[length]) >= 0) ++length;
    return std::min(item_size << length, kSectorBytes);
  };
  const Layout best = coalesced(static_cast<int>(layout.threads.size()));
  return best.count() <= 2 || run_length(layout) >= run_length(best) ? layout : best;
}

int ArrayOrder::vector_bits(const Layout& layout) const {
  int bits = 0;
  while (bits < widest && position_of(layout.registers, order[bits]) >= 0) ++bits;
  return bits;
}

}  // namespace kukri::passes::tiles
