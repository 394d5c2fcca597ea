// NumPy's records. A record's value is its address, so it is a view. Fields are reached in semantics/records.cpp.
#include "compiler/builtins/semantics/records.hpp"

#include "compiler/builtins/families/family.hpp"
#include "compiler/builtins/semantics/objects.hpp"
#include "compiler/builtins/semantics/operators.hpp"
#include "compiler/values/data.hpp"

namespace kukri::builtins {
namespace {

Val record_attribute(Context& c, const Val& record, Name name) {
  if (const Field* const field = find_field(record.type, name.str())) return get_field(c, record, *field);
  if (name == "copy" || name == "item" || name == "tolist") return bound_method(c, "record." + name.str(), record);
  if (name == "dtype") return lift(c, values::TypeValue{record.type.placed(false, true), true});
  c.error(Code::Attribute, "{} has no field '{}'", brief({&record.type, 1}), name.str())
      .suggest(name.str(), field_names(record.type))
      .raise();
}

void set_record_attribute(Context& c, const Val& record, Name name, const Val& value) {
  const Field* const field = find_field(record.type, name.str());
  if (field == nullptr) refuse_to_set_attribute(c, record, name);
  set_field(c, record, *field, value);
}

const Field& require_field(Context& c, const Val& record, const Val& index) {
  const Field* const field = indexed_field(c, record.type, index);
  if (field == nullptr) refuse_subscript(c, record.type);
  return *field;
}

Val record_item(Context& c, const Val& record, const Val& index) {
  return get_field(c, record, require_field(c, record, index));
}

void set_record_item(Context& c, const Val& record, const Val& index, const Val& value) {
  set_field(c, record, require_field(c, record, index), value);
}

Val convert_record(Context&, const Val& record, Type to) { return {to, record.parts}; }

Val record_at(Type element, ir::ValueId address, int alignment) {
  return {element.placed(false, alignment >= element.alignment()), {address}};
}

Val load_record(Context& c, Type element, ir::ValueId address, int alignment) {
  const Val record = record_at(element, address, alignment);
  return element.class_number() != 0 ? load_instance(c, record) : record;
}

/// Field by field, as NumPy compares them.
std::optional<ir::ValueId> compare_records(Context& c, ast::CompareOp op, const Val& left, const Val& right) {
  if (op != ast::CompareOp::Eq || !right.type.is(TypeKind::Record) || field_names(left.type) != field_names(right.type))
    return std::nullopt;
  ir::ValueId same = c.b.boolean(true);
  for (std::size_t i = 0; i < left.type.fields().size(); ++i) {
    if (left.type.fields()[i].shape != right.type.fields()[i].shape) return std::nullopt;
    const Val x = get_field(c, left, left.type.fields()[i]);
    const Val y = get_field(c, right, right.type.fields()[i]);
    const bool has_axes = x.type.is(TypeKind::Array);
    same = c.b.op(ir::Op::And,
                  {same, has_axes ? call_builtin(c, "numpy.array_equal", {x, y}).id() : compare(c, op, x, y)});
  }
  return same;
}

ir::ValueId count_fields(Context& c, const Val& record) { return c.b.i64(std::ssize(record.type.fields())); }

Val field_at(Context& c, const Val& record, ir::ValueId position) {
  return record_item(c, record, int64_val(position));
}

void store_record(Context& c, Type element, ir::ValueId address, int alignment, const Val& value) {
  assign_record(c, record_at(element, address, alignment), value);
}

}  // namespace

constinit const Family kRecordFamily = {
    .get_attribute = record_attribute,
    .set_attribute = set_record_attribute,
    .get_item = record_item,
    .set_item = set_record_item,
    .compare = compare_records,
    .length = count_fields,
    .item_at = field_at,
    .needs_unrolling = [](Type) { return true; },
    .convert = convert_record,
    .load = load_record,
    .store = store_record,
    .hints = {.as_number = "take one of its fields"},
};

}  // namespace kukri::builtins
