// What the entries for tiles share.
#pragma once

#include "compiler/builtins/semantics/tiles.hpp"

namespace kukri::builtins {

/// An integer or a tuple of them.
Shape constant_shape(Context& c, const Val& given);
/// An optional argument that has to be a constant.
bool is_set(Context& c, const Val& flag, std::string_view name);

void add_tile_methods(Table& table);

}  // namespace kukri::builtins
