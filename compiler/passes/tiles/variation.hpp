// Which values may differ among the threads of a block, and where only some of them may be.
#pragma once

#include "compiler/passes/tiles/rewrite.hpp"

namespace kukri::passes::tiles {

/// Whether its result may differ among threads that give it the same operands.
bool is_threads_own(const ir::Instruction& each);

/// A thread that raises does not count as having gone its own way. Threads that load one address get one value.
class Variation {
 public:
  Variation(const ir::Program& program, const Source& source);

  bool varies(ir::ValueId value) const { return varies_[ir::index_of(value)]; }
  /// Of a branch that may keep some threads from the block.
  const std::optional<Span>& parting(ir::BlockId block) const { return partings_[ir::index_of(block)]; }

 private:
  void mark(ir::ValueId value);
  void part_at(ir::BlockId branch, std::optional<ir::BlockId> join);

  const Source& source_;
  std::vector<bool> varies_;
  std::vector<std::optional<Span>> partings_;
  bool has_grown_ = true;
};

}  // namespace kukri::passes::tiles
