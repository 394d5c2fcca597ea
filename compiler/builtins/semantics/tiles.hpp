// Tiles: immutable arrays that a whole block holds. Their types follow NumPy 2, as small arrays' do.
#pragma once

#include "compiler/builtins/semantics/small.hpp"
#include "compiler/ir/tiles.hpp"

namespace kukri::builtins {

inline bool is_tile(Type type) { return type.is(Form::Tile); }
bool holds_tile(Type type);

/// Refuses a shape or an element that no tile has.
Type tile_type(const Context& c, Type element, const Shape& shape);
/// Emits an operation that gives a tile of this type.
Val emit_tile(Context& c, ir::Op op, Type type, ir::ValueIds operands, std::int64_t imm = 0);
ir::TileType in_ir(Type tile);
/// How many threads a block has. It has to be known.
std::int64_t tile_threads(Context& c);

/// `axes` gives, for each axis of the result, the tile's own.
Val permuted(Context& c, const Val& tile, const std::vector<int>& axes);
Val reshaped(Context& c, const Val& tile, const Shape& shape);
/// A number too can be broadcast.
Val broadcast_tile(Context& c, const Val& value, const Shape& shape);
Val tile_as(Context& c, const Val& tile, Type element);
/// What `tile += other` and its like leave. As in NumPy, floats and integers keep their width.
Val as_updated_tile(Context& c, const Val& result, Type old);
/// The tile itself, or with no axes, its one number.
Val tile_or_number(Context& c, const Val& tile, const Shape& shape);

/// Calls `emit` on the elements at each position of the broadcast tiles. Other operands are passed as they are.
Val map_tiles(Context& c, const Vals& operands, const Emit& emit);
/// The same, but `emit` sees small arrays, and so promotes as NumPy does. A number never widens a tile of floats.
Val as_numpy_would(Context& c, const Vals& operands, const Emit& emit);

/// Which bits of a tile's index an `axis=` means, and the shape that is left.
struct Folded {
  Folded(Context& c, Type tile, const Val& axis, bool keeps_axes);

  int first = 0, bits = 0;
  Shape shape;
};
Val reduce_tile(Context& c, const Val& tile, const Folded& axis, ir::FoldOrder order, const Emit& combine);
Val scan_tile(Context& c, const Val& tile, const Folded& axis, const Emit& combine);
Val tile_product(Context& c, const Val& left, const Val& right, const Val& total);

/// What one of NumPy's or Python's builtins gives for tiles. Absent if it takes them as it takes any value.
std::optional<Val> call_on_tiles(Context& c, const Entry& entry, const Vals& arguments);

}  // namespace kukri::builtins
