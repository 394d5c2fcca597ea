#include "runtime/types/row_types.hpp"

namespace kukri {

Type null_type() { return Type::composite(Form::Null, {}); }

Type nullable_type(Type value) {
  return may_be_null(value) ? value : Type::composite(Form::Nullable, {value, Scalar::Bool});
}

Type text_type() { return Type::composite(Form::Text, {Type::pointer(Scalar::UInt8), Scalar::Int64, Scalar::Bool}); }

Type row_type(std::vector<std::string> names, std::vector<Type> columns) {
  return Type::composite(Form::Row, {Type::named_tuple({}, std::move(names), std::move(columns))});
}

Type unknown_column_type(std::string description) { return Type::named_tuple(std::move(description), {}, {}); }

bool may_be_null(Type type) { return type.is(Form::Null) || type.is(Form::Nullable); }
bool is_text(Type type) { return type.is(Form::Text); }
bool is_row(Type type) { return type.is(Form::Row); }
bool is_unknown_column(Type column) { return column.is(TypeKind::Tuple); }

std::string row_type_name(Type type) {
  if (type.is(Form::Nullable)) return "Nullable(" + type.element().str() + ")";
  return type.is(Form::Null) ? "NA" : is_text(type) ? "str" : is_row(type) ? "row" : "";
}

}  // namespace kukri
