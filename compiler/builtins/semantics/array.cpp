#include "compiler/builtins/semantics/array.hpp"

#include "compiler/builtins/families/family.hpp"

namespace kukri::builtins {

using ir::Op;
using ir::ValueId;
using ir::ValueIds;

namespace {

ValueId part_address(ir::Builder& b, Type element, ValueId address, std::size_t part) {
  return b.offset(address, b.i64(static_cast<std::int64_t>(part)), byte_size(element.parts().front()));
}

bool holds_readonly(Type type, Type element) {
  const Type held = type.is(TypeKind::Array) ? type.element() : type;
  if (type.readonly())
    return held.kind() != element.kind() || !held.is_number() || held == element || held.is_complex();
  return std::ranges::any_of(type.members(), [&](Type member) { return holds_readonly(member, element); });
}

void nest_loops(Context& c, const ValueIds& shape, ValueIds& positions,
                const std::function<void(const ValueIds&)>& body) {
  if (positions.size() == shape.size()) return body(positions);
  c.repeat(shape[positions.size()], [&](ValueId position) {
    positions.push_back(position);
    nest_loops(c, shape, positions, body);
  });
}

}  // namespace

Array::Array(const Val& value)
    : type(value.type.with_extents({})),
      data(value.id()),
      shape(value.parts.begin() + 1, value.parts.begin() + 1 + type.rank()),
      strides(value.parts.begin() + 1 + type.rank(), value.parts.end()) {}

Val Array::val() const {
  Val value{type, {data}};
  value.parts.insert(value.parts.end(), shape.begin(), shape.end());
  if (type.layout() == Layout::Any) value.parts.insert(value.parts.end(), strides.begin(), strides.end());
  return value;
}

ValueId Array::size(ir::Builder& b) const {
  ValueId count = b.i64(1);
  for (const ValueId extent : shape) count = b.exact(Op::Mul, count, extent);
  return count;
}

ValueIds Array::byte_strides(ir::Builder& b) const {
  if (type.layout() == Layout::Any) return strides;
  ValueIds result(shape.size());
  ValueId step = b.i64(element().item_size());
  for (std::size_t i = 0; i < shape.size(); ++i) {
    const std::size_t axis = type.layout() == Layout::F ? i : shape.size() - 1 - i;
    result[axis] = step;
    if (i + 1 < shape.size()) step = b.exact(Op::Mul, step, shape[axis]);
  }
  return result;
}

ValueId Array::address(ir::Builder& b, const ValueIds& positions, const std::vector<bool>& sliced) const {
  const bool is_strided = type.layout() == Layout::Any;
  std::vector<ir::ElementAxis> axes;
  for (std::size_t i = 0; i < shape.size(); ++i) {
    const std::size_t axis = type.layout() == Layout::F ? shape.size() - 1 - i : i;
    ir::ElementAxis& each = axes.emplace_back(ir::ElementAxis{positions[axis], shape[axis]});
    if (is_strided || i == 0) each.measure = is_strided ? strides[axis] : b.i64(0);
    each.is_picked = sliced.empty() || !sliced[axis];
  }
  return b.element(data, is_strided ? ir::kStrided : element().item_size(), axes);
}

Val Array::load(Context& c, ValueId address) const {
  Val value = load_element(c, element(), address, alignment());
  if (value.type.is(TypeKind::Record)) value.type = value.type.placed(type.readonly(), value.type.aligned());
  return value;
}

Array Array::recast(Type element, Layout layout, ValueIds shape, ValueIds strides) const {
  Array view;
  view.type = Type::array(element, static_cast<int>(shape.size()), layout, type.readonly(),
                          type.aligned() || element.alignment() == 1);
  view.data = data;
  view.shape = std::move(shape);
  view.strides = std::move(strides);
  return view;
}

Val load_element(Context& c, Type element, ValueId address, int alignment) {
  if (const auto hook = family_of(element).load) return hook(c, element, address, alignment);
  return load_parts(c, element, address, alignment);
}

void store_element(Context& c, Type element, ValueId address, int alignment, const Val& value) {
  if (const auto hook = family_of(element).store) return hook(c, element, address, alignment, value);
  store_parts(c, element, address, alignment, value);
}

Val load_parts(Context& c, Type element, ValueId address, int alignment) {
  Val value{element, {}};
  for (const Repr part : element.parts())
    value.parts.push_back(c.b.load(part, part_address(c.b, element, address, value.parts.size()), alignment));
  return value;
}

void store_parts(Context& c, Type element, ValueId address, int alignment, const Val& value) {
  const Val converted = convert(c, value, element);
  for (std::size_t i = 0; i < converted.parts.size(); ++i)
    c.b.store(part_address(c.b, element, address, i), converted.parts[i], alignment);
}

void require_writable(const Context& c, Type type) {
  if (!type.readonly()) return;
  const Type element = type.is(TypeKind::Array) ? type.element() : type;
  const bool may_be_argument =
      std::ranges::any_of(c.unit.arguments, [&](Type each) { return holds_readonly(each, element); });
  const std::string_view as_argument =
      "an argument is read-only; pass an array that can be written, such as its copy()";
  const std::string_view as_global =
      "a global array is frozen into the kernel; to change an array, pass a writable one as an argument";
  c.error(Code::Readonly, "this {}, {}, cannot be written to", type.is(TypeKind::Array) ? "array" : "record",
          type.str())
      .help("{}", !may_be_argument               ? std::string(as_global)
                  : c.unit.frozen_arrays.empty() ? std::string(as_argument)
                                                 : fmt::format("{}; or {}", as_argument, as_global))
      .raise();
}

void for_each_position(Context& c, const ValueIds& shape, const std::function<void(const ValueIds&)>& body) {
  ValueIds positions;
  nest_loops(c, shape, positions, body);
}

Val int64_tuple(const ValueIds& values) {
  return {Type::tuple(std::vector<Type>(values.size(), Scalar::Int64)), values};
}

}  // namespace kukri::builtins
