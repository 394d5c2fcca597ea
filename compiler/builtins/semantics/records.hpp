// The fields of records and of arrays of records. A record's value is its address, so it is a view, as in NumPy.
#pragma once

#include "compiler/builtins/semantics/context.hpp"

namespace kukri::builtins {

/// The fields of a record, or of an array's elements; none for any other type.
std::span<const Field> fields_of(Type type);
std::vector<std::string> field_names(Type type);
/// Null if there is no such field.
const Field* find_field(Type type, std::string_view name);
/// The field that `records[index]` names; null where the index is for an array's axes.
const Field* indexed_field(Context& c, Type records, const Val& index);

/// A record's field, or a view of it where it is an array or `records` is one.
Val get_field(Context& c, const Val& records, const Field& field);
void set_field(Context& c, const Val& records, const Field& field, const Val& value);
/// Copies another record into this one, or sets its fields from a tuple.
void assign_record(Context& c, const Val& record, const Val& value);

}  // namespace kukri::builtins
