// NumPy's records. A record's value is its address, so it is a view. Fields are reached in semantics/records.cpp.
#include "compiler/builtins/semantics/records.hpp"

#include "compiler/builtins/families/family.hpp"
#include "compiler/values/data.hpp"

namespace kukri::builtins {
namespace {

Val record_attribute(Context& c, const Val& record, Name name) {
  if (const Field* const field = find_field(record.type, name.str())) return get_field(c, record, *field);
  if (name == "dtype") return lift(c, values::TypeValue{record.type.placed(false, true), true});
  c.error(Code::Attribute, "{} has no field '{}'", record.type.str(), name.str())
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

Val load_record(Context&, Type element, ir::ValueId address, int alignment) {
  return {element.placed(false, alignment >= element.alignment()), {address}};
}

void store_record(Context& c, Type element, ir::ValueId address, int alignment, const Val& value) {
  assign_record(c, load_record(c, element, address, alignment), value);
}

}  // namespace

constinit const Family kRecordFamily = {
    .get_attribute = record_attribute,
    .set_attribute = set_record_attribute,
    .get_item = record_item,
    .set_item = set_record_item,
    .convert = convert_record,
    .load = load_record,
    .store = store_record,
    .hints = {.loop = "read its fields by name", .as_number = "take one of its fields"},
};

}  // namespace kukri::builtins
