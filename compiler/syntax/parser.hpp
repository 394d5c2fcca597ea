// Source text to syntax tree. Both functions throw CompileError at the first fault.
#pragma once

#include "compiler/syntax/ast.hpp"

namespace kukri::syntax {

std::shared_ptr<const ast::Tree> parse_module(std::shared_ptr<const SourceFile> file);

/// The tree's body is the one expression. `origin` is the file name that diagnostics show.
std::shared_ptr<const ast::Tree> parse_expression(std::string origin, std::string_view text);

}  // namespace kukri::syntax
