// An f-string is a value that only print() and exceptions take. They format its pieces.
#pragma once

#include "compiler/builtins/semantics/context.hpp"
#include "runtime/support/number_format.hpp"

namespace kukri::builtins {

struct Piece {
  Val value;
  std::string specification;  ///< If it has one, the value is the float64, int64 or uint64 that the format takes.
  rt::NumberFormat format = {};
};

/// Refuses a format that kernels lack. Where all the pieces are known, it gives a string literal.
Val join_pieces(Context& c, std::vector<Piece> pieces);
std::vector<Piece> pieces_of(const Context& c, const Val& formatted);

}  // namespace kukri::builtins
