// Between Arrow's schemas and the kernel language's types.
#pragma once

#include <kukri/arrow.h>

#include <optional>

#include "runtime/types/row_types.hpp"

namespace kukri::rows {

/// How a column's values lie in its buffers.
enum class Encoding : std::uint8_t { Fixed, Bits, Offsets32, Offsets64, Views };

struct ColumnType {
  std::string name;
  Type value;  ///< Not yet nullable. It may be an unknown column's.
  Encoding encoding = Encoding::Fixed;
  std::string zone = {};  ///< A timestamp's.
};

struct Schema {
  /// Throws if it is malformed, or is one column of an unknown type.
  explicit Schema(const ArrowSchema& schema);

  /// The type of a row function's first parameter.
  Type parameter() const;

  bool is_table = false;
  std::vector<ColumnType> columns;
};

/// The type in which a column holds this value, if one can.
std::optional<Type> stored_type(Type value);
/// For a type that stored_type() gave.
void export_type(const ColumnType& type, ArrowSchema& out);

}  // namespace kukri::rows
