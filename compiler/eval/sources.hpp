// From the text of a module or a notebook to its tree.
#pragma once

#include "compiler/eval/value.hpp"
#include "compiler/syntax/ast.hpp"

namespace kukri::eval {

/// Parses the file, unless this process last parsed the same text under the same path. Throws CompileError.
std::shared_ptr<const ast::Tree> parse_once(std::shared_ptr<const SourceFile> file);

struct Program {
  std::shared_ptr<const ast::Tree> tree;
  /// Set if a notebook's cell was left out for not being Python, since it may have defined any name.
  std::shared_ptr<Poison> gap;
};

/// A file whose name ends in ".ipynb" is a notebook: its code cells are joined, without IPython's own commands.
Program parse_program(std::shared_ptr<const SourceFile> file);

}  // namespace kukri::eval
