// Tiles: their operators and subscripts. Their methods are in the builtins' table.
#include "compiler/builtins/semantics/tiles.hpp"

#include "compiler/builtins/families/family.hpp"

namespace kukri::builtins {
namespace {

bool is_whole_slice(const Val& index) {
  return index.type.is(Form::Slice) && std::ranges::all_of(members_of(index), &Val::is_none);
}

/// An index can only add axes.
Val tile_item(Context& c, const Val& tile, const Val& index) {
  const Vals indices = index.type.is(TypeKind::Tuple) ? members_of(index) : Vals{index};
  const Shape& own = tile.type.extents();
  auto next = own.begin();
  std::ptrdiff_t spare = std::ssize(own) - std::ranges::count_if(indices, is_whole_slice);
  Shape shape;
  for (const Val& each : indices) {
    const bool is_ellipsis = each.type.is(TypeKind::Constant) && c.unit.constants[each.type].is<values::Ellipsis>();
    if (spare < 0 || !(each.is_none() || is_ellipsis || is_whole_slice(each))) {
      c.error(Code::Index, "a tile's index can hold only ':' for each of its axes, '...' and None")
          .help("load a smaller tile, or pick elements with np.where() and a sum")
          .raise();
    }
    if (each.is_none()) shape.push_back(1);
    for (auto count = is_ellipsis ? std::exchange(spare, 0) : each.is_none() ? 0 : 1; count > 0; --count)
      shape.push_back(*next++);
  }
  shape.insert(shape.end(), next, own.end());
  return reshaped(c, tile, shape);
}

void set_tile_item(Context& c, const Val& /*tile*/, const Val& /*index*/, const Val& /*value*/) {
  refuse_to_set_item(c, "a tile", "make a new one with np.where()");
}

std::optional<Val> tile_unary(Context& c, ast::UnaryOp op, const Val& tile) {
  if (tile.type.scalar() == Scalar::Bool && op != ast::UnaryOp::Invert) return std::nullopt;
  return as_numpy_would(c, {tile},
                        [op](Context& inner, const Vals& a) { return array_unary(inner, op, a[0]).value(); });
}

std::optional<Val> tile_binary(Context& c, ast::BinaryOp op, const Val& left, const Val& right) {
  if (op == ast::BinaryOp::MatMult) return tile_product(c, left, right, {});
  return as_numpy_would(c, {left, right},
                        [op](Context& inner, const Vals& a) { return array_binary(inner, op, a[0], a[1]).value(); });
}

std::optional<ir::ValueId> refuse_identity(Context& c, const Val& /*left*/, const Val& /*right*/) {
  c.error(Code::Operands, "tiles are values, so 'is' cannot compare them").help("test (a == b).all()").raise();
}

}  // namespace

constinit const Family kTileFamily = {
    .entry_prefix = "tile",
    .get_item = tile_item,
    .set_item = set_tile_item,
    .priority = kArrayPriority + 1,
    .unary = tile_unary,
    .binary = tile_binary,
    .identical = refuse_identity,
    .hints = {.loop = "use its reductions, tile.map() or tile.to_threads()",
              .truth = "test .any() or .all(), or choose for each element with np.where()",
              .as_number = "reduce it, or store it with tile.store()"},
};

}  // namespace kukri::builtins
