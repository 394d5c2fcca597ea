// Where the adjoint of each element of a kernel's arrays lies, and how it is reached.
#pragma once

#include "compiler/passes/derivatives/memory.hpp"

namespace kukri::passes::derivatives {

class AdjointArrays {
 public:
  /// It adds the instructions that give the addresses.
  AdjointArrays(Primal& primal, const Memory& memory);

  /// Of the adjoint of what an access of an input or an output reaches.
  ir::ValueId address_for(ir::ValueId access) const { return twins_.at(primal_[access].operands[0]); }
  /// For a load: whether other threads may add to the same adjoint.
  bool is_contended(ir::ValueId load) const { return !is_proved(load); }
  /// For a store: whether the element may be stored again. The first to be reversed then takes the adjoint, and leaves
  /// 0.
  bool must_claim(ir::ValueId id) const {
    return primal_[id].op == ir::Op::Store && memory_.role_of(id) == Role::Output && !is_proved(id);
  }
  bool has_claims() const;
  rt::Demands demands() const;

 private:
  bool is_proved(ir::ValueId access) const;
  void find_twins();
  void add_twins(const std::set<ir::ValueId>& dependent);
  bool is_copied(std::size_t region) const;

  Primal& primal_;
  const Memory& memory_;
  std::map<ir::ValueId, ir::ValueId> twins_;
  std::set<std::size_t> proved_;  ///< Regions.
  std::vector<std::size_t> unread_axes_;
  bool compares_strides_ = false;
};

}  // namespace kukri::passes::derivatives
