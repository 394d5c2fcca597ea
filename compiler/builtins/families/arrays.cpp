// Arrays in memory. Indices are resolved in semantics/indexing.cpp, and the methods are entries of the builtins' table.
#include <algorithm>

#include "compiler/builtins/families/family.hpp"
#include "compiler/builtins/prelude/prelude.hpp"
#include "compiler/builtins/semantics/array.hpp"
#include "compiler/builtins/semantics/index_arrays.hpp"
#include "compiler/builtins/semantics/operators.hpp"
#include "compiler/builtins/semantics/records.hpp"
#include "compiler/builtins/semantics/small.hpp"
#include "compiler/types/merge.hpp"

namespace kukri::builtins {

using ir::ValueId;

namespace {

/// NumPy's methods that give a new array or a list.
constexpr std::string_view kCopyingMethods[] = {"nonzero", "repeat", "tobytes"};

Val array_attribute(Context& c, const Val& array, Name name) {
  if (const Field* const field = find_field(array.type, name.str())) return get_field(c, array, *field);
  if (std::ranges::count(kCopyingMethods, name.str()) == 0)
    refuse_attribute(c, array.type, name, field_names(array.type));
  c.error(Code::NeedsHeap, "an array's {}() allocates memory, which a kernel cannot", name.str())
      .help("make room with cuda.local.array(shape, dtype), and fill it with a loop")
      .raise();
}

void set_array_attribute(Context& c, const Val& array, Name name, const Val& value) {
  // An array's own attributes hide its elements' fields, as in a NumPy recarray.
  const Field* const field = find_field(array.type, name.str());
  if (field != nullptr && member_entry(array.type, name) == nullptr) return set_field(c, array, *field, value);
  refuse_to_set_attribute(c, array, name, name == "shape" ? "take a view with .reshape()" : "");
}

Val array_item(Context& c, const Val& array, const Val& index) {
  if (const Field* const field = indexed_field(c, array.type, index)) return get_field(c, array, *field);
  if (has_index_array(index.type)) return gather(c, array, index);
  const auto [view, is_element] = select_from(c, array, index);
  return is_element ? view.load(c, view.data) : view.val();
}

void set_array_item(Context& c, const Val& array, const Val& index, const Val& value) {
  if (const Field* const field = indexed_field(c, array.type, index)) return set_field(c, array, *field, value);
  require_writable(c, array.type);
  if (has_index_array(index.type)) return scatter(c, array, index, value);
  const auto [view, is_element] = select_from(c, array, index);
  const bool has_axes = is_array_like(value.type) || value.type.is(TypeKind::Tuple);
  if (is_element && !has_axes) return store_element(c, view.element(), view.data, view.alignment(), value);
  assign_view(c, view, value);
}

/// A variable that may hold several arrays has a type that suits them all.
std::optional<ValueId> identical_arrays(Context& c, const Val& left, const Val& right) {
  if (left.type == right.type || !right.type.is(TypeKind::Array)) return std::nullopt;
  const std::optional<Type> both = merge(left.type, right.type);
  if (!both) return std::nullopt;
  const Val x = convert(c, left, *both);
  return identical(c, x, convert(c, right, *both));
}

std::optional<ValueId> array_contains(Context& c, const Val& array, const Val& item) {
  return call_prelude(c, "containers.array_contains", {array, item}).id();
}

void require_an_axis(const Context& c, Type type) {
  if (type.rank() == 0) refuse_loop(c, type, "it has no dimensions; its one element is 'array[()]'");
}

ValueId array_length(Context&, const Val& array) { return Array(array).shape.front(); }

Val convert_array(Context& c, const Val& value, Type to) {
  Array array(with_known_extents(c, value));
  require_extents(c, array, to);
  array.strides = to.layout() == Layout::Any ? array.byte_strides(c.b) : ir::ValueIds();
  array.type = to;
  return array.val();
}

}  // namespace

constinit const Family kArrayFamily = {
    .entry_prefix = "array",
    .get_attribute = array_attribute,
    .set_attribute = set_array_attribute,
    .get_item = array_item,
    .set_item = set_array_item,
    .priority = kArrayPriority,
    .unary = array_unary,
    .binary = array_binary,
    .identical = identical_arrays,
    .contains = array_contains,
    .require_iterable = require_an_axis,
    .length = array_length,
    .item_at = row_at,
    .convert = convert_array,
    .hints = {.truth = "test one element, its .size, .any() or .all(), or write 'is not None'",
              .as_number = "index it down to one element"},
};

}  // namespace kukri::builtins
