// C pointers, which can only be indexed.
#include "compiler/builtins/families/family.hpp"
#include "compiler/builtins/semantics/array.hpp"

namespace kukri::builtins {
namespace {

ir::ValueId pointee(Context& c, const Val& pointer, const Val& subscript) {
  const Val index = operand_of(c, subscript);
  if (!index.type.is_integer()) c.error(Code::Index, "a pointer cannot be indexed with {}", index.type.str()).raise();
  return c.b.offset(pointer.id(), convert_id(c, index, Scalar::Int64), pointer.type.element().item_size());
}

Val pointer_item(Context& c, const Val& pointer, const Val& index) {
  const Type element = pointer.type.element();
  return load_element(c, element, pointee(c, pointer, index), element.alignment());
}

void set_pointer_item(Context& c, const Val& pointer, const Val& index, const Val& value) {
  const Type element = pointer.type.element();
  store_element(c, element, pointee(c, pointer, index), element.alignment(), value);
}

}  // namespace

constinit const Family kPointerFamily = {
    .get_item = pointer_item,
    .set_item = set_pointer_item,
};

}  // namespace kukri::builtins
