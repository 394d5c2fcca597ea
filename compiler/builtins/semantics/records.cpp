#include "compiler/builtins/semantics/records.hpp"

#include "compiler/builtins/semantics/array.hpp"
#include "compiler/builtins/semantics/convert.hpp"
#include "compiler/builtins/semantics/objects.hpp"
#include "compiler/builtins/semantics/strings.hpp"
#include "runtime/support/text.hpp"
#include "runtime/types/ranking.hpp"

namespace kukri::builtins {
namespace {

/// A record counts as an array of no dimensions.
Array as_array(const Val& records) {
  const Type type = records.type;
  if (type.is(TypeKind::Array)) return Array(records);
  return Array({Type::array(type.placed(false, true), 0, Layout::C, type.readonly(), type.aligned()), records.parts});
}

Array field_view(Context& c, const Val& records, const Field& field) {
  const Array whole = as_array(records);
  Array view = whole;
  view.data = c.b.offset(whole.data, c.b.i64(field.offset));
  view.strides = whole.byte_strides(c.b);
  for (const std::int64_t extent : field.shape) view.shape.push_back(c.b.i64(extent));
  for (const std::int64_t stride : rt::contiguous_strides(field.shape, field.type.item_size(), Layout::C))
    view.strides.push_back(c.b.i64(stride));
  if (view.shape.size() > rt::kMaxRank)
    c.error(Code::Limit, "an array can have at most {} dimensions", rt::kMaxRank).raise();
  const bool aligned = (field.offset | whole.alignment()) % field.type.alignment() == 0;
  view.type = Type::array(field.type, static_cast<int>(view.shape.size()),
                          whole.shape.empty() ? Layout::C : Layout::Any, whole.type.readonly(), aligned);
  return view;
}

const Field& numbered_field(Context& c, Type record, const Val& index) {
  const std::span<const Field> fields = fields_of(record);
  const std::int64_t at = require_constant_integer(c, operand_of(c, index), "the number of a record's field");
  if (at < -std::ssize(fields) || at >= std::ssize(fields))
    c.error(Code::Index, "this index is out of range for a record of {}", count_of(fields.size(), "field")).raise();
  return fields[at < 0 ? at + fields.size() : at];
}

}  // namespace

std::span<const Field> fields_of(Type type) { return (type.is(TypeKind::Array) ? type.element() : type).fields(); }

std::vector<std::string> field_names(Type type) {
  std::vector<std::string> names;
  for (const Field& field : fields_of(type)) names.push_back(field.name);
  return names;
}

const Field* find_field(Type type, std::string_view name) {
  const std::span<const Field> fields = fields_of(type);
  const auto found = std::ranges::find(fields, name, &Field::name);
  return found == fields.end() ? nullptr : &*found;
}

const Field* indexed_field(Context& c, Type records, const Val& index) {
  if (fields_of(records).empty()) return nullptr;
  if (!is_string(c, index.type)) return records.is(TypeKind::Record) ? &numbered_field(c, records, index) : nullptr;
  const values::Value key = lower(c, index).value_or(values::Value());
  if (!key.is<values::String>()) {
    c.error(Code::NotConstant, "a field's name must be a string that is known at compile time")
        .help("to go through several fields, write 'for name in literal_unroll(names)'")
        .raise();
  }
  const std::string& name = key.as<values::String>()->text;
  if (const Field* const field = find_field(records, name)) return field;
  c.error(Code::Attribute, "{} has no field '{}'", brief({&records, 1}), name)
      .suggest(name, field_names(records))
      .raise();
}

Val get_field(Context& c, const Val& records, const Field& field) {
  const Array view = field_view(c, records, field);
  return records.type.is(TypeKind::Record) && field.shape.empty() ? view.load(c, view.data) : view.val();
}

void set_field(Context& c, const Val& records, const Field& field, const Val& value) {
  require_writable(c, records.type);
  assign_view(c, field_view(c, records, field), value);
}

void assign_record(Context& c, const Val& record, const Val& value) {
  const Val source = operand_of(c, value);
  if (same_storage(source.type, record.type)) {
    c.b.emit(ir::Op::Copy, Repr::Void, {record.id(), source.id()}, record.type.item_size(),
             std::min(record.type.alignment(), source.type.alignment()));
    return;
  }
  if (may_be_object(c, source.type) && !source.type.is(TypeKind::Tuple)) return store_instance(c, record, source);
  const std::span<const Field> fields = fields_of(record.type);
  const bool is_of_other_class =
      !record.type.name().empty() && !source.type.name().empty() && source.type.name() != record.type.name();
  if (is_of_other_class || !source.type.is(TypeKind::Tuple) || source.type.members().size() != fields.size()) {
    c.error(Code::Conversion, "{} cannot be stored in {}", source.type.str(), record.type.str())
        .help("give a record of the same dtype or a tuple of {}, or assign the fields one by one",
              count_of(fields.size(), "value"))
        .raise();
  }
  const Vals members = members_of(source);
  for (std::size_t i = 0; i < fields.size(); ++i) set_field(c, record, fields[i], members[i]);
}

}  // namespace kukri::builtins
