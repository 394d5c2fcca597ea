// kukri.tile.
#include "compiler/builtins/library/tiles.hpp"

#include <bit>

#include "compiler/builtins/semantics/int65.hpp"
#include "compiler/builtins/semantics/numeric.hpp"
#include "runtime/support/text.hpp"

namespace kukri::builtins {
namespace {

using ir::Op;
using ir::ValueId;

Type tile_type(const Val& value) {
  require(is_tile(value.type), "a tile");
  return value.type;
}

/// The operands of a load or a store, after the address and the value. A position that would overflow is far outside
/// any array, and stays so.
ir::ValueIds place_of(Context& c, const Array& array, const Val& index, const Val& offset, const Shape& shape) {
  constexpr std::int64_t kFarIndex = std::int64_t{1} << 43, kFarOffset = std::int64_t{1} << 61;
  ir::Builder& b = c.b;
  require(!index.is_none() || !offset.is_none(), "an index or an offset");
  if (shape.size() != array.shape.size()) {
    c.error(Code::Shape, "this array has {}, but the tile has {}", count_of(array.shape.size(), "dimension"),
            shape.size())
        .help("index the array down to a view, as in a[i], or add an axis to the tile with [None]")
        .raise();
  }
  const auto positions = [&](const Val& given, std::int64_t far) {
    ir::ValueIds all;
    for (const Val& each : given.type.is(TypeKind::Tuple) ? members_of(given) : Vals(given.is_none() ? 0 : 1, given)) {
      const ValueId position = clamped_to_int64(c, whole_operand(c, each));
      all.push_back(b.op(Op::SMax, {b.op(Op::SMin, {position, b.i64(far)}), b.i64(-far)}));
    }
    if (given.is_none()) all.assign(shape.size(), b.i64(0));
    if (all.size() != shape.size())
      c.error(Code::Index, "this array has {}, but the tile's place has {}", count_of(shape.size(), "dimension"),
              count_of(all.size(), "integer"))
          .raise();
    return all;
  };
  const ir::ValueIds tiles = positions(index, kFarIndex);
  const ir::ValueIds elements = positions(offset, kFarOffset);
  const ir::ValueIds strides = array.byte_strides(b);
  ir::ValueIds operands;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const ValueId start = b.exact(Op::Add, b.exact(Op::Mul, tiles[axis], b.i64(shape[axis])), elements[axis]);
    operands.insert(operands.end(), {b.i32(std::countr_zero(static_cast<std::uint64_t>(shape[axis]))), start,
                                     array.shape[axis], strides[axis]});
  }
  return operands;
}

Array array_argument(Context& c, const Val& given) {
  const Val value = as_it_is(c, given);
  require(value.type.is(TypeKind::Array) && value.type.rank() > 0, "an array in memory, of one or more dimensions");
  return Array(value);
}

Val load(Context& c, const Vals& a) {
  const Array array = array_argument(c, a[0]);
  require(!a[2].is_none(), "a shape");
  const Type type = tile_type(c, array.element(), constant_shape(c, a[2]));
  const Val padding = a[3].is_none() ? zero_of(c, array.element()) : convert(c, real_operand(c, a[3]), array.element());
  ir::ValueIds operands = {array.data, padding.id()};
  std::ranges::copy(place_of(c, array, a[1], a[4], type.extents()), std::back_inserter(operands));
  return emit_tile(c, Op::TileLoad, type, operands, array.alignment());
}

Emit store(Op op) {
  return [op](Context& c, const Vals& a) {
    const Array array = array_argument(c, a[0]);
    require(is_tile(a[2].type), "an array, an index, and then a tile, which tile.full() can make of a number");
    require_writable(c, array.type);
    const Val tile = tile_as(c, a[2], array.element());
    if (op == Op::TileAdd) {
      const Scalar type = tile.type.scalar();
      require(array.type.aligned() && (byte_size(type) >= 4 || is_half(type)),
              "an aligned array of floats, or of integers of 32 or 64 bits");
    }
    ir::ValueIds operands = {array.data, tile.id()};
    std::ranges::copy(place_of(c, array, a[1], a[3], tile.type.extents()), std::back_inserter(operands));
    c.b.emit(op, Repr::Void, operands, array.alignment(), in_ir(tile.type).field());
    return Val();
  };
}

Val full(Context& c, const Val& shape, const Val& value, const Val& dtype) {
  const Val number = real_operand(c, value);
  const Shape extents = constant_shape(c, shape);
  require(!extents.empty(), "a shape of one or more extents");
  return broadcast_tile(c, dtype.is_none() ? number : convert(c, number, require_dtype(c, dtype)), extents);
}

Emit filled_with(double value) {
  return [value](Context& c, const Vals& a) { return full(c, a[0], real_constant(c, Scalar::Float64, value), a[1]); };
}

Val arange(Context& c, const Vals& a) {
  require(!a[1].type.is_number(), "a size and a dtype; add the start to the tile");
  const std::int64_t size = require_constant_integer(c, operand_of(c, a[0]), "a tile's shape");
  const Val indices = emit_tile(c, Op::TileIota, tile_type(c, Scalar::Int32, {size}), {});
  return tile_as(c, indices, a[1].is_none() ? Type(Scalar::Int64) : require_dtype(c, a[1]));
}

Emit calling(const Val& function) {
  return [&function](Context& c, const Vals& elements) { return c.call(function, elements); };
}

Val map(Context& c, const Vals& a) {
  const Vals operands(a.begin() + 1, a.end());
  require(std::ranges::any_of(operands, is_tile, &Val::type), "a function and one or more tiles");
  if (!a[0].type.is(TypeKind::Choice) && !a[0].type.is(Form::Union)) return map_tiles(c, operands, calling(a[0]));
  // A run-time choice is made once for the tile. Code that never runs makes it for each element, to merge the types.
  const ir::BlockId live = c.b.block();
  const ir::BlockId dead = c.b.new_block();
  c.b.move_to(dead);
  const Scalar merged = map_tiles(c, operands, calling(a[0])).type.scalar();
  c.b.jump(dead);
  c.b.move_to(live);
  return c.split(a[0], [&](const Val& function) {
    return map_tiles(c, operands, [&](Context& inner, const Vals& each) {
      return convert(inner, inner.call(function, each), merged);
    });
  });
}

Val reduce(Context& c, const Vals& a) {
  const Folded axis(c, tile_type(a[1]), a[2], is_set(c, a[3], "keepdims"));
  return tile_or_number(c, reduce_tile(c, a[1], axis, ir::FoldOrder::Neighbours, calling(a[0])), axis.shape);
}

Val scan(Context& c, const Vals& a) {
  return scan_tile(c, a[1], {c, tile_type(a[1]), a[2].is_none() ? int64_val(c.b.i64(-1)) : a[2], true}, calling(a[0]));
}

void require_one_each(Context& c, std::int64_t size) {
  const std::int64_t threads = tile_threads(c);
  if (size == threads && std::has_single_bit(static_cast<std::uint64_t>(size))) return;
  c.error(Code::Shape, "a tile of {} elements does not have one for each of {} threads", size, threads)
      .help("launch a block of as many threads as the tile has elements, a power of two")
      .raise();
}

Val from_threads(Context& c, const Vals& a) {
  const Val number = real_operand(c, a[0]);
  require_one_each(c, std::bit_ceil(static_cast<std::uint32_t>(tile_threads(c))));
  return emit_tile(c, Op::FromThreads, tile_type(c, number.type.scalar(), {tile_threads(c)}),
                   {convert_id(c, number, number.type.scalar())});
}

Val to_threads(Context& c, const Vals& a) {
  const ir::TileType type = in_ir(tile_type(a[0]));
  require_one_each(c, type.size());
  return {a[0].type.scalar(), {c.b.emit(Op::ToThreads, type.element, {a[0].id()}, 0, type.field())}};
}

Val from_float8(Context& c, const Vals& a) {
  const std::optional<values::Value> format = lower(c, a[1]);
  const std::string name = format && format->is<values::String>() ? format->as<values::String>()->text : "";
  require(is_tile(a[0].type) && a[0].type.scalar() == Scalar::UInt8 && (name == "e4m3" || name == "e5m2"),
          "a tile of uint8, and 'e4m3' or 'e5m2'");
  return map_tiles(c, {a[0]}, [&](Context& inner, const Vals& byte) {
    ir::Builder& b = inner.b;
    const auto half = [&](std::uint64_t bits) { return b.constant(Repr::I16, bits); };
    const ValueId high = b.op(Op::Shl, {b.resize(byte[0].id(), Repr::I16, false), half(8)});
    if (name == "e5m2") return Val{Scalar::Float16, {b.emit(Op::Bitcast, Repr::F16, {high})}};
    // With its exponent one bit lower, it is a float16 that is 256 times too small.
    const ValueId size = b.op(Op::And, {high, half(0x7F00)});
    const ValueId moved = b.select(b.op(Op::Eq, {size, half(0x7F00)}), half(0x7E00), b.op(Op::LShr, {size, half(1)}));
    const ValueId small = b.emit(Op::Bitcast, Repr::F16, {b.op(Op::Or, {moved, b.op(Op::And, {high, half(0x8000)})})});
    return Val{Scalar::Float16, {b.op(Op::FMul, {small, b.real(Repr::F16, 256)})}};
  });
}

}  // namespace

void add_tile_entries(Table& table) {
  table.add(
      "numba.tile.load", "(array, index=None, shape=None, padding=0, offset=None)",
      "A tile of the array. `index` counts tiles, and `offset` elements. What lies outside the array is `padding`.",
      load);
  table.add("numba.tile.store", "(array, index=None, tile=None, offset=None)",
            "Stores the elements that lie inside the array.", store(Op::TileStore));
  table.add("numba.tile.atomic_add", "(array, index=None, tile=None, offset=None)", "Adds them, each atomically.",
            store(Op::TileAdd));
  table.add("numba.tile.zeros", "(shape, dtype=None)", "A tile of zeros, by default of float64.", filled_with(0));
  table.add("numba.tile.ones", "(shape, dtype=None)", "A tile of ones, likewise.", filled_with(1));
  table.add("numba.tile.full", "(shape, value, dtype=None)", "A tile of one number.",
            [](Context& c, const Vals& a) { return full(c, a[0], a[1], a[2]); });
  table.add("numba.tile.arange", "(size, dtype=None)", "The numbers from 0, by default as int64.", arange);
  table.add("numba.tile.mma", "(a, b, total=None)",
            "`total + a @ b`. 16-bit floats sum in float32, and narrow integers in int32.",
            [](Context& c, const Vals& a) { return tile_product(c, a[0], a[1], a[2]); });
  table.add("numba.tile.map", "(function, *operands)",
            "Applies a function to the elements of the broadcast tiles. It gets other operands as they are.", map);
  table.add("numba.tile.reduce", "(function, tile, axis=None, keepdims=False)",
            "Folds an axis with an associative function.", reduce);
  table.add("numba.tile.scan", "(function, tile, axis=-1)", "The running results of an associative function.", scan);
  table.add("numba.tile.from_threads", "(value)", "A tile of each thread's value.", from_threads);
  table.add("numba.tile.to_threads", "(tile)", "Gives each thread the element at its own flat index.", to_threads);
  table.add("numba.tile.from_float8", "(tile, format)",
            "Reads a tile of bytes as 'e4m3' or 'e5m2', and gives exactly those numbers as float16.", from_float8);
  add_tile_methods(table);
}

}  // namespace kukri::builtins
