// The methods of Python's lists, dicts, strings and integers, and the formatting of text.
#pragma once

#include "compiler/eval/python/library.hpp"

namespace kukri::eval {

/// Unlike `std::string_view::find`, it takes linear time, which it spends from the budget.
std::size_t find_text(std::string_view text, std::string_view part);

}  // namespace kukri::eval
