// From the text of a module or a notebook to its tree.
#pragma once

#include "compiler/eval/model.hpp"
#include "compiler/syntax/ast.hpp"

namespace kukri::eval {

/// Parses the file, unless this process last parsed the same text under the same path. Throws CompileError.
std::shared_ptr<const ast::Tree> parse_once(std::shared_ptr<const SourceFile> file);

/// What a notebook's text calls, with the reason, in place of a cell or a line that may do anything.
inline constexpr std::string_view kLeftOutCell = "__left_out__";

/// A file whose name ends in ".ipynb" is a notebook: its code cells are joined, without IPython's own commands.
std::shared_ptr<const ast::Tree> parse_program(std::shared_ptr<const SourceFile> file);

}  // namespace kukri::eval
