// The strings of a table's columns: views of UTF-8, with the methods of prelude/text.py.
#pragma once

#include "compiler/builtins/table.hpp"

namespace kukri::builtins {

/// A view, a string literal, or a run-time choice among literals, as a view.
Val as_text(Context& c, const Val& string);
/// Calls a function of prelude/text.py on views of these strings.
Val call_on_text(Context& c, std::string_view function, const Vals& strings);
/// A character or a slice, as a view.
Val text_item(Context& c, const Val& text, const Val& index);

void add_text_rows(Table& table);

}  // namespace kukri::builtins
