// The checks that an option controls: of indices under `boundscheck`, and of divisors under `debug`.
#pragma once

#include "compiler/builtins/semantics/context.hpp"

namespace kukri::builtins {

/// An integer that indexes one axis.
struct Subscript {
  ir::ValueId given{};     ///< As an i64.
  ir::ValueId position{};  ///< Counted from the start.
  bool is_uint64 = false;
  std::optional<ir::ValueId> is_negative = {};  ///< For an int65, as an i64. `given` is then its magnitude.
};

/// Under `boundscheck`, raises IndexError unless each position is below its extent. An axis that is sliced has none.
void check_bounds(Context& c, const ir::ValueIds& shape, const std::vector<std::optional<Subscript>>& axes);
/// The same, for an array's first element.
void check_not_empty(Context& c, const Val& array);

/// binary(), for an operator that the user wrote. It raises ZeroDivisionError if the options ask for that.
Val written_binary(Context& c, ast::BinaryOp op, const Val& left, const Val& right);

}  // namespace kukri::builtins
