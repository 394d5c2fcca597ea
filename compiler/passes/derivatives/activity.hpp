// Which values carry a derivative: those that vary with an input, and that an output varies with.
#pragma once

#include "compiler/passes/derivatives/memory.hpp"

namespace kukri::passes::derivatives {

/// Whether a change of this operand can change the result. A step function has a slope of 0, and passes none on.
bool passes_on(const ir::Program& program, const ir::Instruction& each, std::size_t operand);

class Activity {
 public:
  /// The outputs are the arrays that are said to be, and the first `results` of what is returned. Refuses an active
  /// value that has no rule.
  Activity(const Primal& primal, const Memory& memory, const ir::ValueIds& inputs, std::size_t results);

  /// A rule is active if one of its results is, and a store or a sum into an output if its value is.
  bool is_active(ir::ValueId id) const { return ir::index_of(id) < active_.size() && active_[ir::index_of(id)]; }

 private:
  bool varies(ir::ValueId id) const { return varies_[ir::index_of(id)]; }
  bool holds_change(ir::ValueId address) const;
  bool comes_to_vary(ir::ValueId id) const;
  /// The values that its change comes from.
  ir::ValueIds causes_of(ir::ValueId id) const;
  void require_rule(ir::ValueId id) const;

  const Primal& primal_;
  const Memory& memory_;
  std::vector<bool> varies_, active_;
};

}  // namespace kukri::passes::derivatives
