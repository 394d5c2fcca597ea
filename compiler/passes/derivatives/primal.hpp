// The function that is differentiated, with what is known of its control flow and its memory.
#pragma once

#include <map>
#include <set>

#include "compiler/analysis/counting.hpp"
#include "compiler/source/diagnostic.hpp"

namespace kukri::passes::derivatives {

using analysis::Loop;

/// It has been straightened. Instructions may be added to it, but no edges.
struct Primal {
  Primal(const ir::Program& program, ir::Function function);
  const ir::Instruction& operator[](ir::ValueId id) const { return function[id]; }

  /// After instructions have been added.
  void index();
  const ir::Instruction& end_of(ir::BlockId block) const { return function[function[block].body.back()]; }
  ir::BlockId home(ir::ValueId id) const { return homes_[ir::index_of(id)]; }
  /// A jump is no user of what it passes, but the parameter that takes it is.
  const ir::ValueIds& users(ir::ValueId id) const { return users_[ir::index_of(id)]; }
  /// An instruction's operands, or all that a block's parameter is given.
  const ir::ValueIds& sources(ir::ValueId id) const;
  /// Every parameter and instruction that can be reached, each after those that dominate it.
  const ir::ValueIds& values() const { return values_; }
  /// Null unless the block is a loop's header.
  const Loop* loop_at(ir::BlockId block) const;
  /// The blocks that jump into a loop, and back to its start.
  ir::BlockId entry_of(const Loop& loop) const;
  static ir::BlockId latch_of(const Loop& loop) { return loop.latches.front(); }

  const ir::Program& program;
  ir::Function function;
  const ir::FlowGraph graph;
  const analysis::Loops loops;

 private:
  std::vector<ir::BlockId> homes_;
  std::vector<ir::ValueIds> users_, given_;
  ir::ValueIds values_;
};

/// The error for what has no derivative.
template <class... Args>
Diagnostic refusal(Span span, fmt::format_string<Args...> format, Args&&... args) {
  return Diagnostic(Code::Derivative, span, format, std::forward<Args>(args)...);
}

}  // namespace kukri::passes::derivatives
