#include "runtime/row_types.hpp"

namespace kukri {
namespace {

// Only this file tells these forms apart, so they lie past those that Form names.
constexpr Form kNull{0x80};
constexpr Form kNullable{0x81};
constexpr Form kText{0x82};
constexpr Form kRow{0x83};

}  // namespace

Type null_type() { return Type::composite(kNull, {}); }

Type nullable_type(Type value) {
  return may_be_null(value) ? value : Type::composite(kNullable, {value, Scalar::Bool});
}

Type text_type() { return Type::composite(kText, {Type::pointer(Scalar::UInt8), Scalar::Int64}); }

Type row_type(std::vector<std::string> names, std::vector<Type> columns) {
  return Type::composite(kRow, {Type::named_tuple({}, std::move(names), std::move(columns))});
}

Type unknown_column_type(std::string description) { return Type::named_tuple(std::move(description), {}, {}); }

bool may_be_null(Type type) { return type.is(kNull) || type.is(kNullable); }
bool is_text(Type type) { return type.is(kText); }
bool is_row(Type type) { return type.is(kRow); }
bool is_unknown_column(Type column) { return column.is(TypeKind::Tuple); }

std::string row_type_name(Type type) {
  if (type.is(kNullable)) return "Nullable(" + type.element().str() + ")";
  return type.is(kNull) ? "NA" : is_text(type) ? "str" : is_row(type) ? "row" : "";
}

}  // namespace kukri
