// The words of the IR's text, which the printer writes and the reader knows.
#pragma once

#include <span>
#include <string_view>

#include "compiler/ir/op.hpp"

namespace kukri::ir {

/// What stands before a field's value, as in `align=8`. Empty if its value stands alone.
std::string_view key_of(Field field);
/// The name of each of its values. Empty if they have none.
std::span<const std::string_view> names_of(Field field);

/// In the order of Global::Space.
inline constexpr std::string_view kSpaces[] = {"shared", "dynamic_shared", "constant", "text"};

}  // namespace kukri::ir
