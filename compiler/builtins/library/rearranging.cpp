// Small arrays in another order or shape, and joined. NumPy gives some of these as views, so those are not fresh.
#include <algorithm>
#include <numeric>

#include "compiler/builtins/library/arrays.hpp"
#include "compiler/builtins/semantics/iteration.hpp"
#include "compiler/builtins/semantics/numeric.hpp"
#include "compiler/builtins/semantics/operators.hpp"

namespace kukri::builtins {
namespace {

Shape constants_in(Context& c, const Vals& given, std::string_view what) {
  Shape numbers;
  for (const ir::ValueId each : integer_arguments(c, given))
    numbers.push_back(require_constant_integer(c, int64_val(each), what));
  return numbers;
}

Small flattened(Small array) {
  array.shape = {std::ssize(array.items)};
  return array;
}

Small permuted(Context& c, const Small& array, const Shape& axes) {
  Shape shape;
  for (const std::int64_t axis : axes) shape.push_back(array.shape[axis]);
  return Small::of(c, array.element, shape, [&](const Shape& at) {
    Shape from(at.size());
    for (std::size_t i = 0; i < at.size(); ++i) from[axes[i]] = at[i];
    return array.at(from);
  });
}

Shape axes_of(const Small& array) {
  Shape axes(array.shape.size());
  std::iota(axes.begin(), axes.end(), 0);
  return axes;
}

Val transpose(Context& c, const Vals& a) {
  const Small array = small_of(c, a[0]);
  Shape axes = axes_of(array);
  std::ranges::reverse(axes);
  if (a.size() > 1 && !a[1].is_none()) {
    axes = constants_in(c, {a.begin() + 1, a.end()}, "the order of a small array's axes");
    for (std::int64_t& axis : axes) axis += axis < 0 ? array.rank() : 0;
    require(std::ranges::is_permutation(axes, axes_of(array)), "each of the array's axes once");
  }
  return permuted(c, array, axes).val();
}

Val swap_axes(Context& c, const Vals& a) {
  const Val array = operand_of(c, a[0]);
  require(is_array_like(array.type), "an array");
  Vals axes;
  for (int axis = 0; axis < array.type.rank(); ++axis) axes.push_back(int64_val(c.b.i64(axis)));
  std::swap(axes[axis_argument(c, a[1], array.type.rank())], axes[axis_argument(c, a[2], array.type.rank())]);
  return call_builtin(c, "numpy.transpose", {array, tuple_of(axes)});
}

Val reshape(Context& c, const Vals& a) {
  Small array = small_of(c, a[0]);
  const Shape wanted = constants_in(c, {a.begin() + 1, a.end()}, "the shape of a small array");
  Shape shape = wanted;
  if (const auto open = std::ranges::find(shape, -1); open != shape.end()) {
    *open = 1;
    *open = std::ssize(array.items) / std::max<std::int64_t>(small_size(c, shape), 1);
  }
  if (small_size(c, shape) != std::ssize(array.items))
    c.error(Code::Shape, "cannot reshape an array of {} elements into shape {}", array.items.size(), shape_text(wanted))
        .raise();
  array.shape = shape;
  return array.val();
}

Emit part(std::size_t which) {
  return [which](Context& c, const Vals& a) {
    const Small array = small_of(c, a[0]);
    return Small::of(c, real_part(array.element), array.shape,
                     [&](const Shape& at) { return part_of(c, array.at(at), which); })
        .val();
  };
}

std::vector<Small> arrays_in(Context& c, const Val& sequence) {
  const std::optional<Vals> members = known_items(c, operand_of(c, sequence));
  if (!members) c.error(Code::NotConstant, "how many arrays are joined must be known at compile time").raise();
  require(!members->empty(), "at least one array");
  std::vector<Small> arrays;
  for (const Val& member : *members) arrays.push_back(small_of(c, member));
  for (Small& each : arrays) each.is_weak = false;
  return arrays;
}

Val concatenated(Context& c, const std::vector<Small>& arrays, int axis) {
  Shape shape = arrays.front().shape;
  std::int64_t length = 0;
  for (const Small& each : arrays) {
    if (each.shape.size() == shape.size()) shape[axis] = each.shape[axis];
    if (each.shape != shape) {
      c.error(Code::Shape, "arrays of shapes {} and {} cannot be joined along axis {}",
              shape_text(arrays.front().shape), shape_text(each.shape), axis)
          .raise();
    }
    length += each.shape[axis];
  }
  shape[axis] = length;
  return fresh(Small::of(c, result_type(arrays), shape, [&](Shape at) {
                 auto source = arrays.begin();
                 for (; at[axis] >= source->shape[axis]; ++source) at[axis] -= source->shape[axis];
                 return source->at(at);
               }).val());
}

Val concatenate(Context& c, const Vals& a) {
  const std::vector<Small> arrays = arrays_in(c, a[0]);
  return concatenated(c, arrays,
                      axis_argument(c, a[1].is_none() ? int64_val(c.b.i64(0)) : a[1], arrays.front().rank()));
}

Val stack(Context& c, const Vals& a) {
  std::vector<Small> arrays = arrays_in(c, a[0]);
  const int axis = a[1].is_none() ? 0 : axis_argument(c, a[1], arrays.front().rank() + 1);
  for (Small& each : arrays) each.shape.insert(each.shape.begin() + std::min(axis, each.rank()), 1);
  return concatenated(c, arrays, axis);
}

enum class Stacking : std::uint8_t { Rows, Columns, SideBySide };

Emit stacker(Stacking how) {
  return [how](Context& c, const Vals& a) {
    std::vector<Small> arrays = arrays_in(c, a[0]);
    for (Small& each : arrays) {
      while (each.rank() < (how == Stacking::SideBySide ? 1 : 2))
        each.shape.insert(how == Stacking::Columns ? each.shape.end() : each.shape.begin(), 1);
    }
    return concatenated(c, arrays, how == Stacking::Rows || arrays.front().rank() == 1 ? 0 : 1);
  };
}

Val append(Context& c, const Vals& a) {
  if (!a[2].is_none()) return concatenate(c, {tuple_of({a[0], a[1]}), a[2]});
  std::vector<Small> arrays = arrays_in(c, tuple_of({a[0], a[1]}));
  std::ranges::transform(arrays, arrays.begin(), flattened);
  return concatenated(c, arrays, 0);
}

Val diagonal(Context& c, const Vals& a) {
  if (const Val given = operand_of(c, a[0]); given.type.is(TypeKind::Array)) {
    require(given.type.rank() == 2, "a matrix");
    const Array whole(given);
    const ir::ValueIds strides = whole.byte_strides(c.b);
    Array view = whole.recast(whole.element(), Layout::Any, {c.b.op(ir::Op::SMin, {whole.shape[0], whole.shape[1]})},
                              {c.b.op(ir::Op::Add, {strides[0], strides[1]})});
    view.type = Type::array(whole.element(), 1, Layout::Any, true, given.type.aligned());
    return with_known_extents(c, view.val());
  }
  const Small matrix = small_of(c, a[0]);
  require(matrix.rank() == 2, "a matrix");
  const Shape shape = {std::min(matrix.shape[0], matrix.shape[1])};
  return Small::of(c, matrix.element, shape, [&](const Shape& at) { return matrix.at({at[0], at[0]}); }).val();
}

Val diag(Context& c, const Vals& a) {
  if (const Val matrix = operand_of(c, a[0]); matrix.type.is(TypeKind::Array) && matrix.type.rank() == 2)
    return diagonal(c, {matrix});
  const Small given = small_of(c, a[0]);
  if (given.rank() != 1) return diagonal(c, {given.val()});
  const auto item = [&](const Shape& at) { return at[0] == at[1] ? given.items[at[0]] : zero_of(c, given.element); };
  return fresh(Small::of(c, given.element, {given.shape[0], given.shape[0]}, item).val());
}

/// With no axis, in C order, and back in the array's own shape.
Val reordered(Context& c, const Val& given, const Val& axis, const std::function<Vals(const Vals&)>& reorder) {
  const Small array = small_of(c, given);
  Small result = along_axis(c, array, axis, reorder);
  result.shape = array.shape;
  return result.val();
}

Val roll(Context& c, const Vals& a) {
  const std::int64_t shift = require_constant_integer(c, a[1], "the shift");
  return fresh(reordered(c, a[0], a[2], [shift](Vals lane) {
    const std::int64_t count = std::max<std::int64_t>(std::ssize(lane), 1);
    if (!lane.empty()) std::ranges::rotate(lane, lane.begin() + (count - shift % count) % count);
    return lane;
  }));
}

Val flip(Context& c, const Vals& a) {
  const Val array = operand_of(c, a[0]);
  if (!array.type.is(TypeKind::Array))
    return reordered(c, array, a[1], [](const Vals& lane) { return Vals(lane.rbegin(), lane.rend()); });
  const int only = a[1].is_none() ? -1 : axis_argument(c, a[1], array.type.rank());
  Vals slices;
  for (int axis = 0; axis < array.type.rank(); ++axis)
    slices.push_back(composite_of(Form::Slice, {Val(), Val(), int64_val(c.b.i64(only < 0 || axis == only ? -1 : 1))}));
  return get_item(c, array, tuple_of(slices));
}

/// Exchanges neighbours, so that equal elements keep their order. A NaN goes last.
Emit sorter(bool gives_positions) {
  return [gives_positions](Context& c, const Vals& a) {
    constexpr std::size_t kMostSorted = 32;
    return fresh(reordered(c, a[0], a[1].is_none() ? int64_val(c.b.i64(-1)) : a[1], [&](Vals lane) {
      require(lane.size() <= kMostSorted, fmt::format("at most {} elements along the axis", kMostSorted));
      Vals positions;
      for (std::int64_t i = 0; i < std::ssize(lane); ++i) positions.push_back(int64_val(c.b.i64(i)));
      const auto is_missing = [&](const Val& x) { return compare(c, ast::CompareOp::NotEq, x, x); };
      for (std::size_t placed = 1; placed < lane.size(); ++placed) {
        for (std::size_t i = placed; i > 0; --i) {
          const ir::ValueId swaps =
              c.b.op(ir::Op::Or, {compare(c, ast::CompareOp::Lt, lane[i], lane[i - 1]),
                                  c.b.op(ir::Op::And, {is_missing(lane[i - 1]), c.b.negation(is_missing(lane[i]))})});
          for (Vals* const items : {&lane, &positions}) {
            const Val earlier = select(c, swaps, (*items)[i], (*items)[i - 1]);
            (*items)[i] = select(c, swaps, (*items)[i - 1], (*items)[i]);
            (*items)[i - 1] = earlier;
          }
        }
      }
      return gives_positions ? positions : lane;
    }));
  };
}

Val sort_in_place(Context& c, const Vals& a) {
  set_item(c, a[0], lift(c, values::Ellipsis{}), sorter(false)(c, a));
  return {};
}

Val refuse_address(Context& c, const Vals&) {
  c.error(Code::Attribute, "a small array is held in registers, so it has no bytes and no address")
      .help("store it into a cuda.local.array first")
      .raise();
}

/// For a function that gives a view of its first argument, where that is one.
Emit on_each_kind(Emit emit) {
  return [emit = std::move(emit)](Context& c, Vals a) {
    return c.split(Val(a[0]), [&](const Val& each) {
      a[0] = each;
      return emit(c, a);
    });
  };
}

void add_forms_for_small(Table& table) {
  const Emit ravel = [](Context& c, const Vals& a) { return flattened(small_of(c, a[0])).val(); };
  for (const std::string owner : {"array.", "numpy."}) {
    table.add_for_small(owner + "transpose", transpose);
    table.add_for_small(owner + "reshape", reshape);
    table.add_for_small(owner + "ravel", ravel);
  }
  table.add_for_small("array.T", transpose);
  table.add_for_small("array.flat", ravel);
  table.add_for_small("array.real", part(0));
  table.add_for_small("array.imag", part(1));
  for (const char* const name : {"array.view", "array.ctypes", "array.strides"})
    table.add_for_small(name, refuse_address);
  table.add_for_small("array.fill", [](Context& c, const Vals& a) {
    set_item(c, a[0], lift(c, values::Ellipsis{}), number_operand(c, a[1]));
    return Val();
  });
  // These need no element, so an array with no address stands in.
  for (const char* const name :
       {"array.shape", "array.size", "array.ndim", "array.itemsize", "array.nbytes", "array.dtype"}) {
    table.add_for_small(name, [emit = table.entries().at(name).emit](Context& c, const Vals& a) {
      Val stand_in{Type::array(a[0].type.scalar(), a[0].type.rank(), Layout::C), {c.b.constant(Repr::Ptr, 0)}};
      for (const std::int64_t extent : a[0].type.extents()) stand_in.parts.push_back(c.b.i64(extent));
      return emit(c, {stand_in});
    });
  }
}

}  // namespace

Small along_axis(Context& c, const Small& array, const Val& axis, const std::function<Vals(const Vals&)>& reduce) {
  Shape order = axes_of(array);
  const int moved = axis.is_none() ? 0 : axis_argument(c, axis, array.rank());
  if (!axis.is_none()) std::rotate(order.begin() + moved, order.begin() + moved + 1, order.end());
  const Small lanes = axis.is_none() ? flattened(array) : permuted(c, array, order);
  Small result{array.element, lanes.shape, {}};
  const std::int64_t length = lanes.shape.back();
  for (std::int64_t lane = 0; lane < small_size(c, {lanes.shape.begin(), lanes.shape.end() - 1}); ++lane) {
    const Vals made = reduce({lanes.items.begin() + lane * length, lanes.items.begin() + (lane + 1) * length});
    result.shape.back() = std::ssize(made);
    result.items.insert(result.items.end(), made.begin(), made.end());
  }
  if (!result.items.empty()) result = result.as(c, result.items.front().type.scalar());
  if (axis.is_none()) return result;
  Shape back = axes_of(array);
  std::rotate(back.begin() + moved, back.end() - 1, back.end());
  return permuted(c, result, back);
}

void add_rearranging_entries(Table& table) {
  add_forms_for_small(table);
  table.add("array.flatten", "(self)", "A copy with one axis, as a small array.",
            [](Context& c, const Vals& a) { return fresh(flattened(small_of(c, a[0])).val()); });
  add_function_and_method(table, "swapaxes", ", axis1, axis2", "A view with two axes exchanged.",
                          on_each_kind(swap_axes));
  add_function_and_method(table, "diagonal", "", "A read-only view of a matrix's diagonal.", on_each_kind(diagonal));
  add_function_and_method(table, "argsort", ", axis=-1", "The positions in sorted order, for up to 32 elements a row.",
                          sorter(true));
  table.add("numpy.sort", "(a, axis=-1)", "A sorted small array, with up to 32 elements a row.", sorter(false));
  table.add("array.sort", "(self, axis=-1)", "The same, in place.", sort_in_place);
  table.add("numpy.diag", "(v)", "A diagonal matrix of a vector, or a matrix's diagonal.", on_each_kind(diag));
  table.add("numpy.concatenate", "(arrays, axis=0)", "Joins arrays along an axis, into a small array.", concatenate);
  table.add("numpy.stack", "(arrays, axis=0)", "The same, along a new axis.", stack);
  table.add("numpy.vstack", "(tup)", "The same, as rows.", stacker(Stacking::Rows));
  table.add("numpy.hstack", "(tup)", "The same, side by side.", stacker(Stacking::SideBySide));
  table.add("numpy.column_stack", "(tup)", "The same, as columns.", stacker(Stacking::Columns));
  table.add("numpy.append", "(arr, values, axis=None)", "The same, for two.", append);
  table.add("numpy.roll", "(a, shift, axis=None)", "A small array, rotated by a constant.", roll);
  table.add("numpy.flip", "(m, axis=None)", "The elements in reverse order.", on_each_kind(flip));
}

}  // namespace kukri::builtins
