// What a function that stays a call does to memory: a recursion, a collective, or a rule.
#pragma once

#include <set>

#include "compiler/ir/ir.hpp"

namespace kukri::passes::derivatives {

/// It covers all that the function calls.
struct Reach {
  std::set<std::size_t> globals;
  /// The first instruction that waits, or writes anything but a local array of its own.
  std::optional<Span> effect;
  bool is_opaque = false;  ///< It has inline PTX or linked code.
};

Reach reach_of(const ir::Program& program, std::size_t function);

}  // namespace kukri::passes::derivatives
