#include "compiler/builtins/semantics/tiles.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#include "compiler/builtins/semantics/numeric.hpp"
#include "compiler/builtins/semantics/outline.hpp"
#include "compiler/builtins/semantics/weak.hpp"
#include "compiler/source/limits.hpp"
#include "compiler/types/merge.hpp"

namespace kukri::builtins {
namespace {

using ir::Op;

int bits_of(std::int64_t extent) { return std::countr_zero(static_cast<std::uint64_t>(extent)); }

/// The position of an axis's lowest bit.
int first_bit(const Shape& shape, std::size_t axis) {
  return bits_of(
      std::accumulate(shape.begin() + static_cast<int>(axis) + 1, shape.end(), std::int64_t{1}, std::multiplies()));
}

/// `axes` gives, for each axis of the shape, the tile's own, or -1.
Val viewed(Context& c, const Val& tile, const Shape& shape, const std::vector<int>& axes) {
  const Type type = tile_type(c, tile.type.scalar(), shape);
  ir::ValueIds operands = {tile.id()};
  bool is_same = true;
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    for (int bit = 0; bit < bits_of(shape[axis]); ++bit) {
      const int source = axes[axis] < 0 ? -1 : first_bit(tile.type.extents(), axes[axis]) + bit;
      is_same = is_same && source == std::ssize(operands) - 1;
      operands.push_back(c.b.i32(source));
    }
  }
  return is_same ? Val{type, tile.parts} : emit_tile(c, Op::TileView, type, operands);
}

Val element_of(Context& c, const Val& tile) {
  return {tile.type.scalar(),
          {c.b.emit(Op::TileElement, repr_of(tile.type.scalar()), {tile.id()}, 0, in_ir(tile.type).field())}};
}

/// A call that combines two of a tile's elements into a third.
ir::ValueId combination(Context& c, const Val& tile, const Emit& combine) {
  const Val element = element_of(c, tile);
  return call_outlined(
             c, {element, element},
             [&](Context& inner, const Vals& pair) { return convert(inner, combine(inner, pair), element.type); })
      .id();
}

/// In which the products of these two are summed.
Scalar total_type(Scalar operands) {
  if (is_half(operands)) return Scalar::Float32;
  return is_whole(operands) && byte_size(operands) < 4 ? Scalar::Int32 : operands;
}

}  // namespace

bool holds_tile(Type type) {
  return is_tile(type) || (!type.is(TypeKind::Choice) && std::ranges::any_of(type.members(), holds_tile));
}

Type tile_type(const Context& c, Type element, const Shape& shape) {
  if (!element.is_number() || element.is_complex())
    c.error(Code::Conversion, "a tile holds real numbers, not {}", element.str()).raise();
  std::int64_t size = 1;
  for (const std::int64_t extent : shape) {
    if (extent <= 0 || !std::has_single_bit(static_cast<std::uint64_t>(extent))) {
      c.error(Code::Shape, "a tile's extents are powers of two, which those of {} are not", shape_text(shape))
          .help("round them up: a load pads what lies outside its array, and a store leaves that out")
          .raise();
    }
    size = std::min<std::int64_t>(size * std::min<std::int64_t>(extent, 2 * limits::kTileElements),
                                  2 * limits::kTileElements);
  }
  if (size > limits::kTileElements || shape.size() > rt::kMaxRank) {
    c.error(Code::Limit, "a tile of shape {} is past the limit of {} elements", shape_text(shape),
            limits::kTileElements)
        .help("loop over smaller tiles")
        .raise();
  }
  return Type::tile(element.scalar(), shape);
}

ir::TileType in_ir(Type tile) {
  int bits = 0;
  for (const std::int64_t extent : tile.extents()) bits += bits_of(extent);
  return {repr_of(tile.scalar()), bits};
}

std::int64_t tile_threads(Context& c) {
  const auto& [x, y, z] = c.unit.block;
  const std::int64_t threads = x * y * z > 0 ? x * y * z : c.unit.bound_threads;
  if (threads == 0) {
    c.error(Code::NotConstant, "a kernel with tiles is compiled for one size of block, which is not known here")
        .help("a launch supplies it; ahead of time, give the kernel launch_bounds=THREADS")
        .raise();
  }
  if (threads % rt::cpu::kWarpSize != 0) {
    c.error(Code::Shape, "tiles need a block of whole warps, not of {} threads", threads)
        .help("launch blocks of 32, 64, 128 or another multiple of 32 threads")
        .raise();
  }
  return c.unit.program.tile_threads = threads;
}

Val emit_tile(Context& c, Op op, Type type, ir::ValueIds operands, std::int64_t imm) {
  const std::int64_t threads = std::int64_t{1} << (std::bit_width(static_cast<std::uint64_t>(tile_threads(c))) - 1);
  if (in_ir(type).size() > threads * limits::kTileElementsOfThread) {
    c.error(Code::Limit, "a tile of shape {} gives each of {} threads more than the limit of {} elements",
            shape_text(type.extents()), threads, limits::kTileElementsOfThread)
        .help("make the tile smaller, or the block larger")
        .raise();
  }
  return {type, {c.b.emit(op, Repr::I32, std::move(operands), imm, in_ir(type).field())}};
}

Val permuted(Context& c, const Val& tile, const std::vector<int>& axes) {
  Shape shape;
  for (const int axis : axes) shape.push_back(tile.type.extents()[axis]);
  return viewed(c, tile, shape, axes);
}

Val reshaped(Context& c, const Val& tile, const Shape& shape) {
  const Type type = tile_type(c, tile.type.scalar(), shape);
  if (in_ir(type).bits != in_ir(tile.type).bits)
    c.error(Code::Shape, "a tile of shape {} cannot be reshaped to {}", shape_text(tile.type.extents()),
            shape_text(shape))
        .raise();
  return {type, tile.parts};
}

Val broadcast_tile(Context& c, const Val& value, const Shape& shape) {
  if (!is_tile(value.type)) {
    const Val number = real_operand(c, value);
    return emit_tile(c, Op::TileFull, tile_type(c, strong(number.type), shape),
                     {convert_id(c, number, number.type.scalar())});
  }
  const Shape& own = value.type.extents();
  const auto fits = [](std::int64_t extent, std::int64_t wanted) { return extent == wanted || extent == 1; };
  if (own.size() > shape.size() || !std::ranges::equal(own, std::span(shape).last(own.size()), fits))
    c.error(Code::Shape, "could not broadcast a tile of shape {} to shape {}", shape_text(own), shape_text(shape))
        .raise();
  std::vector<int> axes(shape.size() - own.size(), -1);
  for (int axis = 0; axis < std::ssize(own); ++axis) axes.push_back(own[axis] == 1 ? -1 : axis);
  return viewed(c, value, shape, axes);
}

Val tile_as(Context& c, const Val& tile, Type element) {
  tile_type(c, element, {});
  if (element.is(Scalar::Float64)) c.unit.asks_for_float64 = true;
  if (tile.type.scalar() == element.scalar()) return tile;
  return map_tiles(c, {tile}, [element](Context& inner, const Vals& a) { return convert(inner, a[0], element); });
}

Val as_updated_tile(Context& c, const Val& result, Type old) {
  const bool keeps =
      is_tile(result.type) && old.scalar() != Scalar::Bool && is_float(result.type.scalar()) == is_float(old.scalar());
  return keeps ? tile_as(c, result, old.scalar()) : result;
}

Val tile_or_number(Context& c, const Val& tile, const Shape& shape) {
  if (!shape.empty()) return reshaped(c, tile, shape);
  const Scalar type = tile.type.scalar();
  return {type, {c.b.emit(Op::TileScalar, repr_of(type), {tile.id()}, 0, in_ir(tile.type).field())}};
}

Val map_tiles(Context& c, const Vals& operands, const Emit& emit) {
  std::vector<Small> shapes;
  for (const Val& each : operands) {
    if (is_tile(each.type)) shapes.push_back({each.type.scalar(), each.type.extents(), {}});
  }
  const Shape shape = broadcast_shape(c, shapes);
  Vals elements;
  for (const Val& each : operands) {
    if (is_tile(each.type)) elements.push_back(element_of(c, broadcast_tile(c, each, shape)));
  }
  const Val result = call_outlined(c, elements, [&](Context& inner, const Vals& given) {
    Vals arguments = operands;
    auto next = given.begin();
    for (Val& each : arguments) each = is_tile(each.type) ? *next++ : each;
    return emit(inner, arguments);
  });
  return emit_tile(c, Op::TileMap, tile_type(c, result.type, shape), {result.id()});
}

Val as_numpy_would(Context& c, const Vals& operands, const Emit& emit) {
  bool has_floats = false;
  for (const Val& each : operands) {
    has_floats = has_floats || (is_tile(each.type) && is_float(each.type.scalar()));
    if (is_tile(each.type) || each.is_none()) continue;
    if (const Type type = operand_of(c, each).type; !type.is_number() || type.is_complex()) {
      c.error(Code::Operands, "a tile can be combined with tiles and real numbers, not with {}", each.type.str())
          .help("make a tile of an array with tile.load()")
          .raise();
    }
  }
  return map_tiles(c, operands, [&](Context& inner, Vals given) {
    for (std::size_t i = 0; i < given.size(); ++i) {
      if (is_tile(operands[i].type)) {
        given[i] = Small{given[i].type.scalar(), {1}, {given[i]}}.val();
      } else if (has_floats && !given[i].is_none() && !operand_of(inner, given[i]).type.is(Scalar::Bool)) {
        const Val number = real_operand(inner, given[i]);
        given[i] = weak(convert(inner, number, number.type.is_float() ? Scalar::Float64 : Scalar::Int64));
      }
    }
    return small_of(inner, emit(inner, given)).items.front();
  });
}

Folded::Folded(Context& c, Type tile, const Val& axis, bool keeps_axes) {
  const Shape& own = tile.extents();
  if (axis.is_none()) {
    bits = in_ir(tile).bits;
    shape.assign(keeps_axes ? own.size() : 0, 1);
    return;
  }
  const int position = axis_argument(c, axis, static_cast<int>(own.size()));
  first = first_bit(own, position);
  bits = bits_of(own[position]);
  shape = own;
  shape[position] = 1;
  if (!keeps_axes) shape.erase(shape.begin() + position);
}

Val reduce_tile(Context& c, const Val& tile, const Folded& axis, ir::FoldOrder order, const Emit& combine) {
  const Type type = tile_type(c, tile.type.scalar(), axis.shape.empty() ? Shape{1} : axis.shape);
  const ir::ValueIds operands = {combination(c, tile, combine), c.b.i32(axis.first), c.b.i32(axis.bits)};
  return emit_tile(c, Op::TileReduce, type, operands, static_cast<int>(order));
}

Val scan_tile(Context& c, const Val& tile, const Folded& axis, const Emit& combine) {
  return emit_tile(c, Op::TileScan, tile.type,
                   {combination(c, tile, combine), c.b.i32(axis.first), c.b.i32(axis.bits)});
}

Val tile_product(Context& c, const Val& left, const Val& right, const Val& total) {
  const auto is_matrix = [](const Val& each) { return is_tile(each.type) && each.type.rank() == 2; };
  if (!is_matrix(left) || !is_matrix(right))
    c.error(Code::Shape, "a product takes two tiles of two axes, not {} and {}", left.type.str(), right.type.str())
        .raise();
  const Shape& first = left.type.extents();
  const Shape& second = right.type.extents();
  if (first[1] != second[0]) {
    c.error(Code::Shape, "tiles of shapes {} and {} cannot be multiplied", shape_text(first), shape_text(second))
        .help("the first needs as many columns as the second has rows; .T transposes one")
        .raise();
  }
  const auto is_byte = [](const Val& each) {
    return each.type.scalar() == Scalar::Int8 || each.type.scalar() == Scalar::UInt8;
  };
  const bool are_bytes = is_byte(left) && is_byte(right);
  Scalar common = promote(left.type.scalar(), right.type.scalar());
  const Scalar sum = total_type(common);
  if (!is_half(common)) common = sum;
  const Type type = tile_type(c, sum, {first[0], second[1]});
  if (!total.is_none() && total.type != type) {
    c.error(is_tile(total.type) && total.type.scalar() == sum ? Code::Shape : Code::Conversion,
            "the total of this product is {}, not {}", type.str(), total.type.str())
        .help("start from tile.zeros({}, {})", shape_text(type.extents()), name_of(sum))
        .raise();
  }
  const Val a = are_bytes ? left : tile_as(c, left, common);
  const Val b = are_bytes ? right : tile_as(c, right, common);
  const Val start = total.is_none() ? broadcast_tile(c, zero_of(c, sum), type.extents()) : total;
  return emit_tile(c, Op::TileProduct, type,
                   {a.id(), b.id(), start.id(), c.b.i32(bits_of(first[1])), c.b.boolean(is_signed(a.type.scalar())),
                    c.b.boolean(is_signed(b.type.scalar()))});
}

}  // namespace kukri::builtins
