// A tile's attributes and methods, and NumPy's functions of tiles.
#include <numeric>

#include "compiler/builtins/library/tiles.hpp"
#include "compiler/builtins/semantics/numeric.hpp"
#include "compiler/builtins/semantics/operators.hpp"

namespace kukri::builtins {
namespace {

using ir::FoldOrder;
using ir::Op;

Emit by_op(Op op) {
  return [op](Context& c, const Vals& a) { return apply(c, op, a); };
}

/// As NumPy's, it gives a NaN if there is one.
Op extreme_for(Scalar type, bool is_max) {
  if (is_float(type)) return is_max ? Op::FMaximum : Op::FMinimum;
  if (is_signed(type)) return is_max ? Op::SMax : Op::SMin;
  return is_max ? Op::UMax : Op::UMin;
}

/// Integers are summed in 64 bits, and 16-bit floats in float32.
Val widened(Context& c, const Val& tile) {
  const Scalar own = tile.type.scalar();
  if (is_float(own)) return is_half(own) ? tile_as(c, tile, Scalar::Float32) : tile;
  return tile_as(c, tile, is_unsigned(own) ? Scalar::UInt64 : Scalar::Int64);
}

Val narrowed(Context& c, const Val& result, Type model) {
  return is_half(model.scalar()) ? tile_as(c, result, model.scalar()) : result;
}

Folded folded_by(Context& c, const Vals& a) { return {c, a[0].type, a[1], is_set(c, a[2], "keepdims")}; }

Emit total(Op of_floats, Op of_integers) {
  return [=](Context& c, const Vals& a) {
    const Folded axis = folded_by(c, a);
    const bool rounds = is_float(a[0].type.scalar());
    const Val all = reduce_tile(c, widened(c, a[0]), axis, rounds ? FoldOrder::Halves : FoldOrder::Any,
                                by_op(rounds ? of_floats : of_integers));
    return tile_or_number(c, narrowed(c, all, a[0].type), axis.shape);
  };
}

Val mean(Context& c, const Vals& a) {
  const Folded axis = folded_by(c, a);
  const Val floats = is_float(a[0].type.scalar()) ? widened(c, a[0]) : tile_as(c, a[0], Scalar::Float64);
  const Val sum = reduce_tile(c, floats, axis, FoldOrder::Halves, by_op(Op::FAdd));
  const Val share = lift(c, values::Value(std::ldexp(1.0, -axis.bits)));
  return tile_or_number(c, narrowed(c, binary(c, ast::BinaryOp::Mult, sum, share), a[0].type), axis.shape);
}

Emit extreme(bool is_max, bool of_truth = false) {
  return [=](Context& c, const Vals& a) {
    const Folded axis = folded_by(c, a);
    const Val tile = of_truth ? tile_as(c, a[0], Scalar::Bool) : a[0];
    return tile_or_number(c, reduce_tile(c, tile, axis, FoldOrder::Any, by_op(extreme_for(tile.type.scalar(), is_max))),
                          axis.shape);
  };
}

/// The first position of the extreme, or of a NaN.
Emit extreme_position(bool is_max) {
  return [=](Context& c, const Vals& a) {
    const Val& tile = a[0];
    const Folded axis(c, tile.type, a[1], true);
    const Val count = int64_val(c.b.i64(std::int64_t{1} << axis.bits));
    Shape along = tile.type.extents();
    for (std::size_t i = 0; i < along.size(); ++i) along[i] /= axis.shape[i];
    const Val positions = reshaped(c, call_builtin(c, "numba.tile.arange", {count}), along);
    const Val best = extreme(is_max)(c, {tile, a[1], bool_val(c.b.boolean(true))});
    const Val found = map_tiles(c, {tile, best, positions}, [&](Context& inner, const Vals& x) {
      const ir::ValueId is_best = inner.b.op(
          Op::Or, {compare(inner, ast::CompareOp::Eq, x[0], x[1]), compare(inner, ast::CompareOp::NotEq, x[0], x[0])});
      return int64_val(inner.b.select(is_best, x[2].id(), count.id()));
    });
    return extreme(false)(c, {found, a[1], a[2]});
  };
}

Val cumulative_sum(Context& c, const Vals& a) {
  const Val sums = scan_tile(c, widened(c, a[0]), {c, a[0].type, a[1], true},
                             by_op(is_float(a[0].type.scalar()) ? Op::FAdd : Op::Add));
  return reshaped(c, narrowed(c, sums, a[0].type),
                  a[1].is_none() ? Shape{in_ir(sums.type).size()} : sums.type.extents());
}

/// `(a, b)` or `a, b`.
Vals spread(const Vals& a) {
  return a.size() == 2 && a[1].type.is(TypeKind::Tuple) ? members_of(a[1]) : Vals(a.begin() + 1, a.end());
}

Val transpose(Context& c, const Vals& a) {
  const int rank = a[0].type.rank();
  std::vector<int> reversed(rank);
  std::iota(reversed.rbegin(), reversed.rend(), 0);
  if (a.size() == 1 || a[1].is_none()) return permuted(c, a[0], reversed);
  std::vector<int> axes;
  for (const Val& each : spread(a)) axes.push_back(axis_argument(c, each, rank));
  require(std::ranges::is_permutation(axes, reversed), "each of the tile's axes once");
  return permuted(c, a[0], axes);
}

Val reshape(Context& c, const Vals& a) {
  Shape shape = constant_shape(c, tuple_of(spread(a)));
  if (const auto free = std::ranges::find(shape, -1); free != shape.end()) {
    *free = 1;
    *free = std::max<std::int64_t>(in_ir(a[0].type).size() / in_ir(tile_type(c, a[0].type.scalar(), shape)).size(), 1);
  }
  return tile_or_number(c, reshaped(c, a[0], shape), shape);
}

Val shape_value(Context& c, const Vals& a) {
  ir::ValueIds extents;
  for (const std::int64_t extent : a[0].type.extents()) extents.push_back(c.b.i64(extent));
  return int64_tuple(extents);
}

/// Its parameters are those of a ufunc, or like them.
bool works_on_elements(const Entry& entry) {
  static constexpr std::string_view kOthers[] = {"numpy.where", "numpy.clip", "numpy.round", "numpy.around",
                                                 "numpy.isclose"};
  const bool is_ufunc = entry.parameters == "(x, out=None)" || entry.parameters == "(x1, x2, out=None)";
  return (entry.name.starts_with("numpy.") && is_ufunc) || std::ranges::count(kOthers, entry.name) > 0;
}

}  // namespace

bool is_set(Context& c, const Val& flag, std::string_view name) {
  require(flag.is_none() || flag.type.is(Scalar::Bool), fmt::format("a bool for {}; for a dtype, use .astype()", name));
  const std::optional<bool> known = flag.is_none() ? std::optional(false) : c.b.known_truth(truth(c, flag));
  if (!known) c.error(Code::NotConstant, "'{}' must be known at compile time", name).raise();
  return *known;
}

Shape constant_shape(Context& c, const Val& given) {
  Shape shape;
  for (const Val& each : given.type.is(TypeKind::Tuple) ? members_of(given) : Vals{given})
    shape.push_back(require_constant_integer(c, operand_of(c, each), "a tile's shape"));
  return shape;
}

std::optional<Val> call_on_tiles(Context& c, const Entry& entry, const Vals& a) {
  const std::string& path = entry.name;
  if (path == "abs") return call_builtin(c, "numpy.absolute", a);
  if (path == "len") return int64_val(c.b.i64(a[0].type.extents().front()));
  if (path == "numpy.matmul" || path == "numpy.dot") {
    require(a.size() == 2 || a[2].is_none(), "no `out` for tiles");
    return tile_product(c, a[0], a[1], {});
  }
  if (works_on_elements(entry)) {
    require(!entry.parameters.ends_with("out=None)") || a.back().is_none(), "no `out` for tiles, which cannot change");
    if (path == "numpy.maximum" || path == "numpy.minimum") {
      return as_numpy_would(c, {a[0], a[1]}, [&](Context& inner, const Vals& pair) {
        return map_elements(inner, pair, [&](Context&, const Vals& x) {
          return x[0].type == x[1].type ? apply(inner, extreme_for(x[0].type.scalar(), path == "numpy.maximum"), x)
                                        : entry.emit(inner, {x[0], x[1], {}});
        });
      });
    }
    return as_numpy_would(c, a, entry.emit);
  }
  if (path.starts_with("numpy.")) {
    const std::string name = path == "numpy.amax" || path == "numpy.amin" ? path.substr(7) : path.substr(6);
    const Entry* const method = is_tile(a[0].type) ? find_entry("tile." + name) : nullptr;
    if (name == "zeros_like" || name == "ones_like") {
      const Type element = a.size() > 1 && !a[1].is_none() ? require_dtype(c, a[1]) : Type(a[0].type.scalar());
      return broadcast_tile(c, convert(c, int64_val(c.b.i64(name == "ones_like" ? 1 : 0)), element),
                            a[0].type.extents());
    }
    if (name == "broadcast_to") return std::nullopt;
    if (method != nullptr) return method->is_value() ? method->emit(c, {a[0]}) : call_builtin(c, method->name, a);
  }
  if (path.starts_with("numpy.") || path.starts_with("math.") || path.starts_with("cuda.") || path == "print" ||
      path == "min" || path == "max" || path == "sum" || path.starts_with("numba.block.") ||
      path.starts_with("numba.warp.")) {
    c.error(Code::Arguments, "{}() does not take tiles", shown_name(path))
        .help("{}", path == "cuda.atomic.add"
                        ? "use tile.atomic_add()"
                        : "use NumPy's ufuncs and a tile's own methods, or apply a function of numbers with tile.map()")
        .raise();
  }
  return std::nullopt;
}

void add_tile_methods(Table& table) {
  table.add("numpy.broadcast_to", "(array, shape)", "A tile, repeated along the axes that it lacks.",
            [](Context& c, const Vals& a) {
              require(is_tile(a[0].type), "a tile");
              return broadcast_tile(c, a[0], constant_shape(c, a[1]));
            });
  table.add("tile.T", "", "The tile with its axes reversed.", transpose);
  table.add("tile.transpose", "(self, *axes)", "The tile with its axes in this order, or reversed.", transpose);
  table.add("tile.reshape", "(self, *shape)", "The same elements in another shape, which may hold one -1.", reshape);
  table.add("tile.shape", "", "A tuple of constants.", shape_value);
  table.add("tile.ndim", "", "The number of axes.",
            [](Context& c, const Vals& a) { return lift(c, values::Int{a[0].type.rank()}); });
  table.add("tile.size", "", "The number of elements.",
            [](Context& c, const Vals& a) { return lift(c, values::Int{in_ir(a[0].type).size()}); });
  table.add("tile.dtype", "", "The elements' type.",
            [](Context& c, const Vals& a) { return lift(c, values::TypeValue{a[0].type.scalar()}); });
  table.add("tile.astype", "(self, dtype)", "Each element converted.",
            [](Context& c, const Vals& a) { return tile_as(c, a[0], require_dtype(c, a[1])); });
  const std::string along = "(self, axis=None, keepdims=False)";
  table.add("tile.sum", along, "The sum, by folding halves. Integers give 64 bits.", total(Op::FAdd, Op::Add));
  table.add("tile.prod", along, "The product, likewise.", total(Op::FMul, Op::Mul));
  table.add("tile.mean", along, "The sum over the count, padding included.", mean);
  table.add("tile.max", along, "The greatest element, or a NaN if there is one.", extreme(true));
  table.add("tile.min", along, "The least element, or a NaN if there is one.", extreme(false));
  table.add("tile.argmax", along, "The first position of the greatest element, or of a NaN.", extreme_position(true));
  table.add("tile.argmin", along, "The first position of the least element, or of a NaN.", extreme_position(false));
  table.add("tile.any", along, "Whether some element is true.", extreme(true, true));
  table.add("tile.all", along, "Whether every element is true.", extreme(false, true));
  table.add("tile.cumsum", "(self, axis=None)", "The running sums.", cumulative_sum);
}

}  // namespace kukri::builtins
