// Changes that several passes make to a function.
#pragma once

#include "compiler/ir/ir.hpp"

namespace kukri::ir {

/// Collects "use this value instead of that", to apply it in one sweep.
class Replacements {
 public:
  void add(ValueId old, ValueId replacement);
  ValueId operator()(ValueId value) const;
  void apply_to(Instruction& instruction) const;
  void apply_to(Function& function) const;

 private:
  std::vector<std::optional<ValueId>> table_;
};

/// Moves a block's instructions from `position` on, and its edges, to a new block. The old one is left unfinished.
BlockId split_block(Function& function, BlockId block, std::size_t position);

/// For each value, how many operands name it.
std::vector<int> count_uses(const Function& function);

}  // namespace kukri::ir
