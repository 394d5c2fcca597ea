// The fixed-width strings of NumPy's `U` and `S` dtypes. A literal is a Constant, whose family hands it to these hooks.
#include "compiler/builtins/semantics/strings.hpp"

#include <algorithm>

#include "compiler/builtins/families/family.hpp"
#include "compiler/builtins/semantics/array.hpp"
#include "compiler/builtins/semantics/int65.hpp"
#include "compiler/builtins/semantics/operators.hpp"
#include "compiler/builtins/semantics/text.hpp"
#include "runtime/types/row_types.hpp"

namespace kukri::builtins {

using ast::CompareOp;
using ir::Op;
using ir::ValueId;

namespace {

Val string_item(Context& c, const Val& string, const Val& subscript) {
  const Val index = operand_of(c, subscript);
  if (!index.type.is_integer()) c.error(Code::Index, "a string cannot be indexed with {}", index.type.str()).raise();
  const ValueId given = clamped_to_int64(c, index);
  const ValueId length = string_length(c, string);
  const ValueId position = is_signed(index.type.scalar()) ? c.b.op(Op::WrapIndex, {given, length}) : given;
  c.raise_if(c.b.op(Op::ULe, {length, position}), "IndexError",
             fmt::format("string index {} is out of range", rt::kFailureValueMark), {given});
  return character_at(c, string, position);
}

void refuse_change(Context& c, const Val&, const Val&, const Val&) {
  refuse_to_set_item(c, "a string", "assign a whole string, or view its array as uint8 or uint32");
}

ValueId compare_strings(Context& c, CompareOp op, const Val& left, const Val& right) {
  const Type x = fixed_width_type(c, left.type);
  const Type y = fixed_width_type(c, right.type);
  if (x.element() != y.element()) {
    c.error(Code::Operands, "{} and {} cannot be compared: one is bytes and the other is text", left.type.str(),
            right.type.str())
        .help("compare an S string with a bytes literal, such as b\"abc\", and a U string with a plain one")
        .raise();
  }
  const std::int64_t count = std::max(x.count(), y.count());
  return compare(c, op, character_codes(c, left, count), character_codes(c, right, count));
}

bool is_number_and_string(const Context& c, Type x, Type y) { return x.is_number() && is_string(c, y); }

std::optional<ValueId> compare_with_string(Context& c, CompareOp op, const Val& left, const Val& right) {
  if (is_string(c, left.type) && is_string(c, right.type)) return compare_strings(c, op, left, right);
  const bool has_number =
      is_number_and_string(c, left.type, right.type) || is_number_and_string(c, right.type, left.type);
  if (op == CompareOp::Eq && has_number) return c.b.boolean(false);
  return std::nullopt;
}

std::optional<ValueId> string_contains(Context& c, const Val& string, const Val& item) {
  if (!is_text(item.type)) return std::nullopt;
  return call_on_text(c, "contains", {string, item}).id();
}

ValueId string_truth(Context& c, const Val& string) { return c.b.op(Op::Ne, {string_length(c, string), c.b.i64(0)}); }

Val load_string(Context& c, Type element, ValueId address, int alignment) {
  require_short_enough(c, element);
  return load_parts(c, element, address, alignment);
}

void store_string(Context& c, Type element, ValueId address, int alignment, const Val& value) {
  require_short_enough(c, element);
  store_parts(c, element, address, alignment, value);
}

}  // namespace

constinit const Family kStringFamily = {
    .get_item = string_item,
    .set_item = refuse_change,
    .compare = compare_with_string,
    .contains = string_contains,
    .truth = string_truth,
    .length = string_length,
    .item_at = character_at,
    .load = load_string,
    .store = store_string,
};

}  // namespace kukri::builtins
