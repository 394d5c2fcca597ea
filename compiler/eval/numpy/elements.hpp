// Dtypes, and the elements of compile-time arrays.
#pragma once

#include "compiler/eval/model.hpp"

namespace kukri::eval {

/// What `np.dtype(description, align=align)` gives. Throws Unknown.
Type dtype_from(const Value& description, bool align = false);

/// The element at `cell`, a view of no dimensions into the Array `base`.
Value value_at(const Value& base, rt::ArrayView cell);
/// The text of a fixed-width string, without the NULs that pad it: UTF-8 for a `U`, the bytes for an `S`.
std::string text_at(Type chars, const std::byte* address);
/// `target[...] = value`, for a scalar, nested sequences or an array. Throws Unknown.
void assign_elements(const rt::ArrayView& target, const Value& value);
/// One field of each record, with the field's own axes last.
rt::ArrayView field_view(const rt::ArrayView& records, const Field& field);

}  // namespace kukri::eval
