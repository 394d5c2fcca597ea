// Python 3.14's tokens.
#pragma once

#include <vector>

#include "compiler/source/file.hpp"

namespace kukri::syntax {

enum class TokenKind : std::uint8_t {
  Name,    ///< An identifier, or a soft keyword.
  Symbol,  ///< An operator, a delimiter or a keyword.
  Number,
  String,
  FStringStart,
  FStringText,
  FStringEnd,
  Newline,
  Indent,
  Dedent,
  End,
};

struct Token {
  TokenKind kind;
  std::uint32_t begin, end;
};

/// Throws CompileError at the first fault.
std::vector<Token> tokenize(const SourceFile& file);

}  // namespace kukri::syntax
