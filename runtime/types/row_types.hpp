// The types that row functions add to the kernel language. Each is a Composite.
#pragma once

#include "runtime/types/type.hpp"

namespace kukri {

/// The type of NA, which has no parts.
Type null_type();
/// A value, then a bool that is false for a null.
Type nullable_type(Type value);
/// Read-only UTF-8: its address, its size in bytes, and whether it is known to be all ASCII.
Type text_type();
/// Its one member is a tuple of the columns' values, labelled with their names.
Type row_type(std::vector<std::string> names, std::vector<Type> columns);
/// For a column that cannot be read. It has no parts, and its name() is the description.
Type unknown_column_type(std::string description);

/// NA itself, or a nullable value.
bool may_be_null(Type type);
bool is_text(Type type);
bool is_row(Type type);
bool is_unknown_column(Type column);

/// How one of these types is written; empty for any other.
std::string row_type_name(Type type);

}  // namespace kukri
