// How to read the operations on tiles.
//
// Extents are powers of two, so an element's index in C order is a string of bits, and each axis is a run of them. The
// IR knows only how many bits a tile has. Transposing, reshaping and broadcasting all just move those.
//
// - `tile.view t, s0, s1...`: bit i of the result's index is bit s_i of t's, or for -1 selects nothing.
// - `tile.load p, padding, axes`: Field::Bytes is the alignment. A store or an atomic sum has its tile in place of the
//   padding.
// - `tile.map r`: r is the result of a call, whose arguments are tile.elements and uniform values.
// - `tile.reduce r, first, count`: the same with two elements of one tile, for folding those bits away. `tile.scan`
//   keeps them.
// - `tile.mma a, b, total, k, sa, sb`: the depth has k bits. sa and sb say whether integers are signed.
#pragma once

#include "compiler/ir/ir.hpp"

namespace kukri::ir {

struct TileType {
  static TileType of(const Instruction& each) { return {static_cast<Repr>(each.aux % 100), each.aux / 100}; }
  std::int32_t field() const { return 100 * bits + static_cast<int>(element); }
  std::int64_t size() const { return std::int64_t{1} << bits; }
  int item_size() const { return byte_size(element); }

  Repr element = Repr::Void;
  int bits = 0;
};

/// In which order a reduction pairs elements: Field::Order.
enum class FoldOrder : std::uint8_t {
  Any,         ///< No order can change the result.
  Halves,      ///< The first half with the second, and so on. The function commutes.
  Neighbours,  ///< Each even element with the next, and so on.
};

/// One axis of the part of an array that a tile is loaded from or stored to. Its values are i64.
struct TileAxis {
  int first_bit, bits;
  ValueId start, extent, stride;  ///< The stride is in bytes.
};

/// The outermost comes first. Each takes four operands.
std::vector<TileAxis> tile_axes(const Function& function, const Instruction& access);
int constant_operand(const Function& function, const Instruction& each, std::size_t position);
/// The call that a map, a reduction or a scan makes for its elements.
const Instruction& element_call(const Function& function, const Instruction& each);
/// Whether it is part of one of those.
bool is_for_elements(const Program& program, const Function& function, const Instruction& each);
bool gives_tile(const Instruction& each);
/// The tiles that it reads, in order.
ValueIds tile_operands(const Function& function, const Instruction& each);

}  // namespace kukri::ir
