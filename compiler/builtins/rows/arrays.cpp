// Arrays' attributes.
#include "compiler/builtins/array.hpp"
#include "compiler/builtins/table.hpp"

namespace kukri::builtins {
namespace {

Val int64_tuple(const ir::ValueIds& values) {
  return {Type::tuple(std::vector<Type>(values.size(), Scalar::Int64)), values};
}

Val transposed(Context&, const Array& array) {
  Array result = array;
  std::ranges::reverse(result.shape);
  std::ranges::reverse(result.strides);
  const Type type = array.type;
  const Layout layout = type.layout() == Layout::Any ? Layout::Any : type.layout() == Layout::C ? Layout::F : Layout::C;
  result.type = Type::array(type.element(), type.rank(), layout, type.readonly(), type.aligned());
  return result.val();
}

}  // namespace

void add_array_rows(Table& table) {
  const auto add = [&table](const std::string& name, const char* doc, Val (*read)(Context&, const Array&)) {
    table.add("array." + name, "", doc, [read](Context& c, const Vals& a) { return read(c, Array(a[0])); });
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
    return int64_val(c.b.exact(ir::Op::Mul, a.size(c.b), c.b.i64(a.element().item_size())));
  });
  add("dtype", "The elements' type.",
      [](Context& c, const Array& a) { return lift(c, eval::TypeValue{a.element(), true}); });
  add("flat", "The elements in C order, to index or to loop over.",
      [](Context&, const Array& a) { return composite_of(Form::Flat, {a.val()}); });
  add("T", "A view with the axes reversed.", transposed);
}

}  // namespace kukri::builtins
