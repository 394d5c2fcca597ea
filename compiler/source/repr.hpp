// Numbers and strings, spelled as Python's repr spells them.
#pragma once

#include <string>
#include <string_view>

#include "runtime/support/number_text.hpp"

namespace kukri {

/// As `ascii()` gives it.
std::string string_repr(std::string_view text, bool is_bytes = false);

}  // namespace kukri
