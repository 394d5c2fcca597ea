// Other ways to see an array's memory. None of them copies.
#include "compiler/builtins/library/arrays.hpp"
#include "compiler/builtins/semantics/operators.hpp"
#include "runtime/support/text.hpp"

namespace kukri::builtins {
namespace {

using ir::Op;
using ir::ValueId;
using ir::ValueIds;

Val reversed_axes(const Array& array) {
  const Layout old = array.type.layout();
  const Layout layout = old == Layout::Any ? Layout::Any : old == Layout::C ? Layout::F : Layout::C;
  return array
      .recast(array.element(), layout, {array.shape.rbegin(), array.shape.rend()},
              {array.strides.rbegin(), array.strides.rend()})
      .val();
}

Val transpose(Context& c, const Vals& a) {
  ir::Builder& b = c.b;
  const Array array = array_argument(c, a[0]);
  if (a.size() == 1 || (a.size() == 2 && a[1].is_none())) return reversed_axes(array);
  const ValueIds axes = integer_arguments(c, {a.begin() + 1, a.end()});
  require(axes.size() == array.shape.size(), "each of the array's axes once");
  const ValueIds old_strides = array.byte_strides(b);
  ValueIds shape;
  ValueIds strides;
  ValueId seen = b.i64(0);
  for (const ValueId given : axes) {
    const ValueId axis = b.op(Op::WrapIndex, {given, b.i64(std::ssize(axes))});
    seen = b.op(Op::Or, {seen, b.op(Op::Shl, {b.i64(1), axis})});
    const ValueId within = b.op(Op::UMin, {axis, b.i64(std::ssize(axes) - 1)});
    shape.push_back(tuple_member_at(c, int64_tuple(array.shape), within).id());
    strides.push_back(tuple_member_at(c, int64_tuple(old_strides), within).id());
  }
  const ValueId wrong = b.op(Op::Ne, {seen, b.i64((std::int64_t{1} << axes.size()) - 1)});
  require(b.known_truth(wrong) != true, "each of the array's axes once");
  c.raise_if(wrong, "ValueError", "transpose() needs each of the array's axes once");
  return array.recast(array.element(), Layout::Any, shape, strides).val();
}

/// Puts the extent that is left over in place of a -1, and checks the size.
ValueIds complete_shape(Context& c, ValueIds shape, ValueId size) {
  ir::Builder& b = c.b;
  const auto is_left_over = [&](ValueId extent) { return b.op(Op::Eq, {extent, b.i64(-1)}); };
  ValueId given = b.i64(1);
  ValueId open = b.i64(0);
  // The product in floating point, since one that wraps around could pass for the size.
  Val bound = lift(c, Number::of(1.0));
  for (const ValueId extent : shape) {
    const ValueId factor = b.select(is_left_over(extent), b.i64(1), extent);
    given = b.op(Op::Mul, {given, factor});
    bound = binary(c, ast::BinaryOp::Mult, bound, int64_val(factor));
    open = b.op(Op::Add, {open, b.resize(is_left_over(extent), Repr::I64, false)});
  }
  ValueId fits =
      b.op(Op::And, {b.op(Op::SLe, {open, b.i64(1)}), b.op(Op::FLt, {bound.id(), b.real(Repr::F64, 0x1p63)})});
  ValueId total = b.i64(1);
  for (ValueId& extent : shape) {
    if (b.known(extent).value_or(-1) == -1)
      extent = b.select(is_left_over(extent), b.op(Op::UDiv, {size, given}), extent);
    fits = b.op(Op::And, {fits, b.op(Op::SLe, {b.i64(0), extent})});
    total = b.op(Op::Mul, {total, extent});
  }
  require(b.known_truth(b.op(Op::SLt, {b.i64(1), open})) != true, "at most one extent of -1");
  c.raise_if(b.negation(b.op(Op::And, {fits, b.op(Op::Eq, {total, size})})), "ValueError",
             fmt::format("cannot reshape an array of {} elements into this shape", rt::kFailureValueMark), {size});
  return shape;
}

/// The bytes from each element to the next in C order. Raises unless that is the same everywhere.
ValueId even_stride(Context& c, const Array& array) {
  ir::Builder& b = c.b;
  const ValueIds strides = array.byte_strides(b);
  if (strides.size() == 1) return strides.front();
  ValueId step = b.i64(array.element().item_size());
  ValueId inner = b.i64(1);
  ValueId even = b.boolean(true);
  for (std::size_t axis = strides.size(); axis-- > 0;) {
    step = b.select(b.op(Op::Eq, {inner, b.i64(1)}), strides[axis], step);
    const ValueId follows = b.op(Op::Eq, {strides[axis], b.op(Op::Mul, {step, inner})});
    even = b.op(Op::And, {even, b.op(Op::Or, {follows, b.op(Op::Eq, {array.shape[axis], b.i64(1)})})});
    inner = b.exact(Op::Mul, inner, array.shape[axis]);
  }
  c.raise_if(b.op(Op::And, {b.negation(even), b.op(Op::Ne, {inner, b.i64(0)})}), "ValueError",
             "this array's elements are not evenly spaced in C order, so reshaping it would copy them; use .flat");
  return step;
}

Val with_shape(Context& c, const Array& array, const ValueIds& shape) {
  if (array.type.layout() == Layout::C) return array.recast(array.element(), Layout::C, shape).val();
  ValueIds strides(shape.size());
  ValueId step = even_stride(c, array);
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    strides[axis] = step;
    step = c.b.op(Op::Mul, {step, shape[axis]});
  }
  return array.recast(array.element(), Layout::Any, shape, strides).val();
}

Val reshape(Context& c, const Vals& a) {
  const Array array = array_argument(c, a[0]);
  require(a.size() > 1, "the new shape");
  return with_shape(c, array, complete_shape(c, integer_arguments(c, {a.begin() + 1, a.end()}), array.size(c.b)));
}

Val ravel(Context& c, const Vals& a) {
  const Array array = array_argument(c, a[0]);
  return with_shape(c, array, {array.size(c.b)});
}

/// Regroups the bytes of the contiguous axis into elements of another size.
void regroup(Context& c, Array& view, std::int64_t old_size) {
  ir::Builder& b = c.b;
  require(!view.shape.empty(), "a dtype of the same size, since the array has no axis to lengthen or shorten");
  const ValueId new_size = b.i64(view.element().item_size());
  ValueId& extent = view.type.layout() == Layout::F ? view.shape.front() : view.shape.back();
  if (view.type.layout() == Layout::Any) {
    const ValueId gaps = b.op(Op::Ne, {view.strides.back(), b.i64(old_size)});
    c.raise_if(b.op(Op::And, {gaps, b.op(Op::SLt, {b.i64(1), extent})}), "ValueError",
               "to change to a dtype of a different size, the last axis must be contiguous");
    view.strides.back() = new_size;
  }
  const ValueId bytes = b.exact(Op::Mul, extent, b.i64(old_size));
  if (old_size % view.element().item_size() != 0) {
    c.raise_if(b.op(Op::Ne, {b.op(Op::URem, {bytes, new_size}), b.i64(0)}), "ValueError",
               fmt::format("an axis of {} bytes cannot be viewed as {}", rt::kFailureValueMark, view.element().str()),
               {bytes});
  }
  extent = b.op(Op::UDiv, {bytes, new_size});
}

/// A misaligned access would end the GPU's context.
void require_aligned(Context& c, const Array& view) {
  ir::Builder& b = c.b;
  ValueId bits = b.emit(Op::Bitcast, Repr::I64, {view.data});
  for (std::size_t axis = 0; view.type.layout() == Layout::Any && axis < view.shape.size(); ++axis)
    bits = b.op(Op::Or, {bits, b.select(b.op(Op::SLt, {b.i64(1), view.shape[axis]}), view.strides[axis], b.i64(0))});
  c.raise_if(
      b.op(Op::Ne, {b.op(Op::And, {bits, b.i64(view.alignment() - 1)}), b.i64(0)}), "ValueError",
      fmt::format("a view as {} needs an address that is a multiple of {}", view.element().str(), view.alignment()));
}

Val view_as(Context& c, const Vals& a) {
  if (a[1].is_none()) return a[0];
  const Array array(a[0]);
  Array view = array.recast(require_dtype(c, a[1]), array.type.layout(), array.shape, array.strides);
  if (view.element().item_size() != array.element().item_size()) regroup(c, view, array.element().item_size());
  if (view.alignment() > array.alignment()) require_aligned(c, view);
  return view.val();
}

Val complex_part(Context& c, const Array& array, int part) {
  const Scalar type = real_part(array.element().scalar());
  Array view = array.recast(type, Layout::Any, array.shape, array.byte_strides(c.b));
  view.data = c.b.offset(array.data, c.b.i64(part), byte_size(type));
  return view.val();
}

Val imaginary_parts(Context& c, const Vals& a) {
  Array array(a[0]);
  if (array.element().is_complex()) return complex_part(c, array, 1);
  const std::int64_t size = array.element().item_size();
  array.type = Type::array(array.element(), array.type.rank(), Layout::Any, true);
  array.data = c.new_global({.size = size, .alignment = array.alignment(), .bytes = std::string(size, '\0')});
  array.strides.assign(array.shape.size(), c.b.i64(0));
  return array.val();
}

Emit over_pointer(Layout layout) {
  return [layout](Context& c, const Vals& a) {
    require(a[0].type.is(TypeKind::Pointer), "a pointer, a shape, and optionally a dtype");
    Array array;
    array.data = a[0].id();
    array.shape = integer_arguments(c, {a[1]});
    require(array.shape.size() <= rt::kMaxRank, fmt::format("at most {} dimensions", rt::kMaxRank));
    const Type element = a[2].is_none() ? a[0].type.element() : require_dtype(c, a[2]);
    array.type = Type::array(element, static_cast<int>(array.shape.size()), layout);
    return array.val();
  };
}

}  // namespace

void add_view_entries(Table& table) {
  table.add("numba.carray", "(ptr, shape, dtype=None)", "The memory at a pointer, as a C array.",
            over_pointer(Layout::C));
  table.add("numba.farray", "(ptr, shape, dtype=None)", "The same, as a Fortran array.", over_pointer(Layout::F));
  table.add("array.T", "", "A view with the axes reversed.",
            [](Context&, const Vals& a) { return reversed_axes(Array(a[0])); });
  table.add("array.real", "", "A view of the real parts.", [](Context& c, const Vals& a) {
    return a[0].type.element().is_complex() ? complex_part(c, Array(a[0]), 0) : a[0];
  });
  table.add("array.imag", "", "A view of the imaginary parts; read-only zeros for an array that has none.",
            imaginary_parts);
  table.add("array.view", "(self, dtype=None)", "The same bytes as elements of another dtype.", view_as);
  add_function_and_method(table, "transpose", ", *axes", "A view with the axes in this order, or else reversed.",
                          transpose);
  add_function_and_method(table, "reshape", ", *shape", "A view in another shape, in C order. One extent may be -1.",
                          reshape);
  add_function_and_method(table, "ravel", "", "A view with one axis, in C order.", ravel);
}

}  // namespace kukri::builtins
