// The strings of a table's columns: views of UTF-8, with the methods of prelude/text.py.
#pragma once

#include "compiler/builtins/library/table.hpp"

namespace kukri::builtins {

/// A view, a string literal, or a run-time choice among literals, as a view.
Val as_text(Context& c, const Val& string);
/// Calls a function of prelude/text.py on views of these strings.
Val call_on_text(Context& c, std::string_view function, const Vals& strings);
/// A character or a slice, as a view.
Val text_item(Context& c, const Val& text, const Val& index);
/// In characters.
Val text_length(Context& c, const Val& text);

/// Whether it indexes or slices a view at a position that is not a constant. That takes constant time only in a view
/// that is known to be ASCII.
bool seeks_in_text(const ir::Program& program);
/// The view, now known to be ASCII if it is. Finding out reads all of it, unless it is not valid.
Val tested_for_ascii(Context& c, Val text, ir::ValueId is_valid);

void add_text_entries(Table& table);

}  // namespace kukri::builtins
