// The analyses of a space's body, made together.
#pragma once

#include "compiler/analysis/bounds.hpp"
#include "compiler/analysis/counting.hpp"
#include "compiler/analysis/dependence.hpp"
#include "compiler/analysis/meetings.hpp"
#include "compiler/passes/regroup/space.hpp"

namespace kukri::passes::regroup {

/// For a Load or a Store.
inline Repr type_moved(const ir::Function& body, const ir::Instruction& access) {
  return access.op == ir::Op::Store ? body[access.operands[1]].type : access.type;
}

/// A snapshot. Its bounds add to the space's premises.
struct Survey {
  Survey(const ir::Program& program, Space& space);
  Survey(const Survey&) = delete;
  Survey& operator=(const Survey&) = delete;

  const ir::FlowGraph& graph() const { return ranges.graph(); }
  ir::BlockId home_of(ir::ValueId value) const { return homes[ir::index_of(value)]; }
  unsigned influences_on(ir::ValueId value) const { return influences[ir::index_of(value)]; }
  /// A bit for each axis along which it may vary.
  unsigned axes_of(ir::ValueId value) const { return influences_on(value) & ((1U << space.axes.size()) - 1); }
  /// Whether it is computed from the launch and the point alone.
  bool follows_from_point(ir::ValueId value) const;
  std::optional<std::size_t> axis_named(ir::ValueId value) const;
  const analysis::Memories& memories_of(ir::ValueId pointer) const { return memories[ir::index_of(pointer)]; }
  bool is_written(ir::ValueId pointer) const { return may_overlap(memories_of(pointer), written, true); }
  /// Whether it changes memory that outlasts the point.
  bool has_effect(const ir::Instruction& instruction) const;
  const analysis::CountedLoop* counted(const analysis::Loop& loop) const;

  Space& space;
  const ir::Function& body;
  analysis::Assumptions assumptions;
  analysis::Ranges ranges;
  analysis::Loops loops;
  std::vector<analysis::CountedLoop> counted_loops;
  std::vector<ir::BlockId> homes;
  std::vector<analysis::Memories> memories;
  std::vector<analysis::Access> accesses;
  analysis::Memories written;
  std::vector<unsigned> influences;
  mutable analysis::Bounds bounds;
};

}  // namespace kukri::passes::regroup
