// Arrays' attributes, their single elements, and loops over their positions.
#include "compiler/builtins/library/arrays.hpp"

#include "compiler/builtins/semantics/int65.hpp"
#include "compiler/builtins/semantics/operators.hpp"
#include "compiler/builtins/semantics/strings.hpp"

namespace kukri::builtins {
namespace {

using ir::Op;

Val flat(Context&, const Array& array) { return composite_of(Form::Flat, {array.val()}); }

Val item(Context& c, const Vals& a) {
  const Array array = array_argument(c, a[0]);
  if (a.size() > 1) {
    const Val index = a.size() == 2 ? a[1] : tuple_of({a.begin() + 1, a.end()});
    if (!index.type.is(TypeKind::Tuple)) return get_item(c, flat(c, array), index);
    return array.load(c, element_address(c, array.val(), index));
  }
  const ir::ValueId size = array.size(c.b);
  c.raise_if(c.b.op(Op::Ne, {size, c.b.i64(1)}), "ValueError",
             fmt::format("item() needs an array of one element, and this has {}", rt::kFailureValueMark), {size});
  return array.load(c, array.data);
}

Val fill(Context& c, const Vals& a) {
  require_writable(c, a[0].type);
  const bool is_row = a[1].type.is(TypeKind::Tuple) && !a[0].type.element().is(TypeKind::Record);
  require(!is_row && !a[1].type.is(TypeKind::Array), "one value; assign an array or a tuple with '[...] ='");
  assign_view(c, Array(a[0]), a[1]);
  return {};
}

Val index_space(Context& c, const Vals& a) {
  const ir::ValueIds extents = integer_arguments(c, a);
  for (const ir::ValueId extent : extents)
    c.raise_if(c.b.op(Op::SLt, {extent, c.b.i64(0)}), "ValueError", "negative dimensions are not allowed");
  return composite_of(Form::NdIndex, members_of(int64_tuple(extents)));
}

Val enumerate_elements(Context& c, const Vals& a) {
  const Array array = array_argument(c, a[0]);
  return composite_of(Form::Zip, {composite_of(Form::NdIndex, members_of(int64_tuple(array.shape))), flat(c, array)});
}

/// A strided array's elements, with the axes turned and sorted so that C order follows their addresses.
Array in_memory_order(ir::Builder& b, Array array) {
  for (std::size_t axis = 0; axis < array.strides.size(); ++axis) {
    ir::ValueId& stride = array.strides[axis];
    const ir::ValueId last = b.op(Op::SMax, {b.op(Op::Sub, {array.shape[axis], b.i64(1)}), b.i64(0)});
    array.data = b.offset(array.data, b.op(Op::Mul, {last, b.op(Op::SMin, {stride, b.i64(0)})}));
    stride = b.op(Op::SMax, {stride, b.op(Op::Sub, {b.i64(0), stride})});
    for (std::size_t place = axis; place > 0; --place) {
      const ir::ValueId outer = array.strides[place - 1];
      const ir::ValueId is_misplaced =
          b.op(Op::And, {b.op(Op::SLt, {outer, array.strides[place]}), b.op(Op::Ne, {outer, b.i64(0)})});
      for (ir::ValueIds* const values : {&array.shape, &array.strides}) {
        const ir::ValueId x = (*values)[place - 1];
        const ir::ValueId y = (*values)[place];
        (*values)[place - 1] = b.select(is_misplaced, y, x);
        (*values)[place] = b.select(is_misplaced, x, y);
      }
    }
  }
  return array;
}

Val element_views(Context& c, const Vals& a) {
  const Val array = in_memory_order(c.b, array_argument(c, a[0])).val();
  const Val ordered = array.type.layout() == Layout::F ? get_attribute(c, array, Name("T")) : array;
  return composite_of(Form::Flat, {ordered, lift(c, values::Ellipsis{})});
}

Val character_code(Context& c, const Vals& a) {
  require(is_string(c, a[0].type), "a string of one character");
  const ir::ValueId length = string_length(c, a[0]);
  require(c.b.known(length).value_or(1) == 1, "a string of one character");
  // A fixed-width string cannot tell the character NUL from its padding.
  c.raise_if(c.b.op(Op::SLt, {c.b.i64(1), length}), "TypeError", "ord() expected one character");
  return convert(c, members_of(character_codes(c, a[0], 1)).front(), Scalar::Int64);
}

void add_attributes(Table& table) {
  const auto add = [&table](const std::string& name, const char* doc, Val (*read)(Context&, const Array&)) {
    table.add("array." + name, "", doc, [read](Context& c, const Vals& a) { return read(c, array_argument(c, a[0])); });
  };
  add("shape", "The extents, a tuple of int64.", [](Context&, const Array& a) { return int64_tuple(a.shape); });
  add("strides", "The bytes between neighbours along each axis.",
      [](Context& c, const Array& a) { return int64_tuple(a.byte_strides(c.b)); });
  add("size", "The number of elements.", [](Context& c, const Array& a) { return int64_val(a.size(c.b)); });
  add("ndim", "The number of axes, known at compile time.",
      [](Context& c, const Array& a) { return int64_val(c.b.i64(a.type.rank())); });
  add("itemsize", "The bytes in one element.",
      [](Context& c, const Array& a) { return int64_val(c.b.i64(a.element().item_size())); });
  add("nbytes", "`size * itemsize`.", [](Context& c, const Array& a) {
    return int64_val(c.b.exact(Op::Mul, a.size(c.b), c.b.i64(a.element().item_size())));
  });
  add("dtype", "The elements' type.",
      [](Context& c, const Array& a) { return lift(c, values::TypeValue{a.element(), true}); });
  add("flat", "The elements in C order, to index or to loop over.", flat);
  add("ctypes", "Its `.data` is the first element's address, a uint64.", [](Context& c, const Array& a) {
    return Val{Type::named_tuple("ctypes", {"data"}, {Scalar::UInt64}), {c.b.emit(Op::Bitcast, Repr::I64, {a.data})}};
  });
}

}  // namespace

Array array_argument(Context& c, const Val& value) {
  const Val array = operand_of(c, value);
  if (is_small(array.type)) return spilled(c, small_of(c, array));
  require(array.type.is(TypeKind::Array), "an array");
  return Array(array);
}

ir::ValueIds integer_arguments(Context& c, Vals values) {
  if (values.size() == 1 && values.front().type.is(TypeKind::Tuple)) values = members_of(values.front());
  require(values.size() <= rt::kMaxRank, fmt::format("at most {} dimensions", rt::kMaxRank));
  ir::ValueIds integers;
  for (const Val& value : values) {
    const Val integer = operand_of(c, value);
    require(integer.type.is_integer(), "integers, or one tuple of them");
    integers.push_back(clamped_to_int64(c, integer));
  }
  return integers;
}

void add_function_and_method(Table& table, const std::string& name, const std::string& parameters,
                             const std::string& doc, const Emit& emit) {
  table.add("numpy." + name, "(a" + parameters + ")", doc, emit);
  table.add("array." + name, "(self" + parameters + ")", doc, emit);
}

void add_array_entries(Table& table) {
  add_attributes(table);
  add_iterator_entries(table);
  add_view_entries(table);
  add_reduction_entries(table);
  table.add("array.item", "(self, *index)", "The only element, or the one at a flat position or at these indices.",
            item);
  table.add("array.fill", "(self, value)", "Stores the value in every element.", fill);
  add_new_array_entries(table);
  add_rearranging_entries(table);
  add_linear_algebra_entries(table);
  table.add("numpy.ndindex", "(*shape)", "Each tuple of indices into this shape, in C order.", index_space);
  table.add("numpy.ndenumerate", "(arr)", "Pairs of an element's indices and the element, in C order.",
            enumerate_elements);
  table.add("numpy.nditer", "(op)", "A view of no dimensions for each element of one array.", element_views);
  for (const std::string name : {"shape", "size", "ndim"}) {
    table.add("numpy." + name, "(a)", "`a." + name + "`.", [name](Context& c, const Vals& a) {
      const Val given = operand_of(c, a[0]);
      if (given.type.is_number()) return name == "shape" ? tuple_of({}) : int64_val(c.b.i64(name == "size" ? 1 : 0));
      return get_attribute(c, is_array_like(given.type) ? given : small_of(c, given).val(), Name(name));
    });
  }
  table.add("numpy.dtype", "(dtype)", "The dtype that a type or a string literal names.",
            [](Context& c, const Vals& a) { return lift(c, values::TypeValue{require_dtype(c, a[0]), true}); });
  table.add("ord", "(character)", "The code of a string's one character, as an int64.", character_code);
}

}  // namespace kukri::builtins
