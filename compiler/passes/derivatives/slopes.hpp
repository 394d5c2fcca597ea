// The chain rule for the IR's own operations. That of any other builtin is in prelude/derivatives.py.
#pragma once

#include <map>

#include "compiler/ir/builder.hpp"

namespace kukri::passes::derivatives {

/// A tangent or an adjoint. On a path where nothing has given it, it does not exist, and its amount is 0. It then stays
/// 0 whatever the slope, so that a value which is not used cannot bring a NaN.
struct Change {
  ir::ValueId amount{}, exists{};
};

class Slopes {
 public:
  Slopes(ir::Builder& b, bool fuses) : b_(b), fuses_(fuses) {}

  Change none(Repr type) { return {b_.real(type, 0), b_.boolean(false)}; }
  bool is_none(Change change) const { return b_.known_truth(change.exists) == false; }
  Change sum(Change a, Change b);
  Change only_if(ir::ValueId condition, Change change);
  /// `total + change * factor`.
  Change add_product(Change total, Change change, ir::ValueId factor);
  /// `total`, plus `change` times the slope of an instruction by one operand. Its operands are the builder's values.
  Change add_term(Change total, const ir::Instruction& each, ir::ValueId result, std::size_t operand, Change change);

  /// Calls a rule, and gives the adjoint of each of its arguments that is a float, by position. `adjoints` has one for
  /// each of its values.
  std::map<std::size_t, ir::ValueId> pull_back(const ir::Program& program, const ir::Instruction& rule,
                                               ir::ValueId made, const ir::ValueIds& adjoints);

 private:
  ir::ValueId either(ir::ValueId a, ir::ValueId b);
  ir::ValueId sign_of(ir::ValueId value);

  ir::Builder& b_;
  bool fuses_;
};

}  // namespace kukri::passes::derivatives
