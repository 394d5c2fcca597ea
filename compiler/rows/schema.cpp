#include "compiler/rows/schema.hpp"

#include <algorithm>
#include <cstring>

#include "runtime/support/fail.hpp"
#include "runtime/types/times.hpp"

namespace kukri::rows {
namespace {

using NumberFormat = std::pair<std::string_view, Scalar>;
constexpr NumberFormat kNumbers[] = {{"b", Scalar::Bool},    {"c", Scalar::Int8},    {"C", Scalar::UInt8},
                                     {"s", Scalar::Int16},   {"S", Scalar::UInt16},  {"i", Scalar::Int32},
                                     {"I", Scalar::UInt32},  {"l", Scalar::Int64},   {"L", Scalar::UInt64},
                                     {"e", Scalar::Float16}, {"f", Scalar::Float32}, {"g", Scalar::Float64}};
/// A format names each by its first letter.
constexpr std::string_view kUnits[] = {"s", "ms", "us", "ns"};

std::int32_t take_count(const char*& metadata) {
  std::int32_t count = 0;
  std::memcpy(&count, metadata, sizeof count);
  if (count < 0) fail(ErrorKind::Value, "an Arrow schema's metadata holds a negative length");
  metadata += sizeof count;
  return count;
}

std::string_view take_text(const char*& metadata) {
  const std::int32_t size = take_count(metadata);
  metadata += size;
  return {metadata - size, metadata};
}

std::optional<std::string_view> extension_name(const char* metadata) {
  for (std::int32_t left = metadata != nullptr ? take_count(metadata) : 0; left > 0; --left) {
    const std::string_view key = take_text(metadata);
    const std::string_view value = take_text(metadata);
    if (key == "ARROW:extension:name") return value;
  }
  return std::nullopt;
}

ColumnType column_type(const ArrowSchema* schema) {
  if (schema == nullptr || schema->release == nullptr || schema->format == nullptr)
    fail(ErrorKind::Value, "an Arrow schema is missing, has been released, or has no format");
  const std::string name = schema->name != nullptr ? schema->name : "";
  const std::string_view format = schema->format;
  if (const std::optional<std::string_view> extension = extension_name(schema->metadata))
    return {name, unknown_column_type(fmt::format("the extension type '{}'", *extension))};
  if (schema->dictionary != nullptr) return {name, unknown_column_type("a dictionary type")};
  if (const auto* const number = std::ranges::find(kNumbers, format, &NumberFormat::first);
      number != std::end(kNumbers))
    return {name, number->second, format == "b" ? Encoding::Bits : Encoding::Fixed};
  if (format == "u") return {name, text_type(), Encoding::Offsets32};
  if (format == "U") return {name, text_type(), Encoding::Offsets64};
  if (format == "vu") return {name, text_type(), Encoding::Views};
  for (const std::string_view unit : kUnits) {
    if (format == fmt::format("tD{}", unit.front())) return {name, Type::timedelta(std::string(unit))};
    if (format.starts_with(fmt::format("ts{}:", unit.front())))
      return {name, Type::datetime(std::string(unit)), Encoding::Fixed, std::string(format.substr(4))};
  }
  return {name, unknown_column_type(fmt::format("the Arrow format '{}'", format))};
}

std::string format_of(const ColumnType& type) {
  if (type.value.is(TypeKind::Timedelta)) return fmt::format("tD{}", type.value.name().front());
  if (type.value.is(TypeKind::Datetime)) return fmt::format("ts{}:{}", type.value.name().front(), type.zone);
  return std::string(std::ranges::find(kNumbers, type.value.scalar(), &NumberFormat::second)->first);
}

}  // namespace

Schema::Schema(const ArrowSchema& schema) {
  const ColumnType whole = column_type(&schema);
  is_table = std::string_view(schema.format) == "+s";
  if (!is_table) {
    if (is_unknown_column(whole.value))
      fail(ErrorKind::Type, "the column has {}, which a row function cannot read", whole.value.name());
    columns.push_back(whole);
    return;
  }
  if (schema.n_children > 0 && schema.children == nullptr) fail(ErrorKind::Value, "an Arrow schema lacks its children");
  for (std::int64_t i = 0; i < schema.n_children; ++i) columns.push_back(column_type(schema.children[i]));
}

Type Schema::parameter() const {
  std::vector<std::string> names;
  std::vector<Type> types;
  for (const ColumnType& column : columns) {
    names.push_back(column.name);
    types.push_back(is_unknown_column(column.value) ? column.value : nullable_type(column.value));
  }
  return is_table ? row_type(std::move(names), std::move(types)) : types.front();
}

std::optional<Type> stored_type(Type value) {
  if (value.is(TypeKind::Optional) || value.is_int_enum() || (may_be_null(value) && value != null_type()))
    return stored_type(value.element());
  if (value.is_number() && std::ranges::count(kNumbers, value.scalar(), &NumberFormat::second) > 0)
    return Type(value.scalar());
  if (!value.is_time()) return std::nullopt;
  if (std::ranges::count(kUnits, value.name()) > 0) return value;
  Type seconds = value.is(TypeKind::Datetime) ? Type::datetime("s") : Type::timedelta("s");
  if (finer_unit(value.name(), "s") != "s" || !time_converts(value, seconds)) return std::nullopt;
  return seconds;
}

void export_type(const ColumnType& type, ArrowSchema& out) {
  auto* const format = new std::string(format_of(type));
  const auto release = [](ArrowSchema* schema) {
    delete static_cast<std::string*>(schema->private_data);
    schema->release = nullptr;
  };
  out = {format->c_str(), "", nullptr, ARROW_FLAG_NULLABLE, 0, nullptr, nullptr, release, format};
}

}  // namespace kukri::rows
