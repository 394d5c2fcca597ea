// What each thread reads and writes, and whether two lanes of a warp may meet there.
//
// Indices are taken to lie within their axes, and an array's elements not to overlap each other. So two accesses of one
// array touch the same bytes only if they agree on every axis.
#pragma once

#include "compiler/analysis/lanes.hpp"
#include "compiler/analysis/memories.hpp"
#include "compiler/analysis/phases.hpp"

namespace kukri::analysis {

struct Access {
  ir::ValueId instruction{};
  ir::BlockId block{};
  ir::ValueId pointer{};
  bool writes = false;
  bool is_atomic = false;
  bool is_used = false;  ///< Something takes the instruction's value.
};

/// Those of memory that other threads can reach, in their blocks' order.
std::vector<Access> find_accesses(const ir::Program& program, const ir::Function& function, const ir::FlowGraph& graph,
                                  const std::vector<Memories>& memories);
Memories find_written(const std::vector<Access>& accesses, const std::vector<Memories>& memories);
/// Whether these are atomic operations whose order the threads cannot tell.
bool commute(const ir::Function& function, const Access& a, const Access& b);

/// What is known of the threads that run a function.
struct Threads {
  bool is_kernel = true;
  std::optional<rt::Extents> block;
  bool disjoint = false;  ///< No argument that they write overlaps another.
  /// Whether to pass over lanes that the function cannot tell apart, which do just the same at just the same time.
  bool ignores_twins = false;
};

/// A snapshot of a function whose Elements have not been flattened.
class Meetings {
 public:
  Meetings(const ir::Program& program, const ir::Function& function, const Assumptions& assumptions,
           const Threads& threads);

  const ir::FlowGraph& graph() const { return ranges_.graph(); }
  /// In their blocks' order. Those of memory in which no lanes can meet at all are left out.
  const std::vector<Access>& accesses() const { return accesses_; }
  /// Whether one lane's `a` and another's `b`, may touch one byte, in a way that makes their order matter.
  /// It may pass over those that a barrier puts in order.
  bool may_meet(const Access& a, const Access& b) const;
  /// Whether they may go through one argument or one shared array, rather than through two that overlap.
  bool may_share_array(const Access& a, const Access& b) const;

 private:
  /// A pointer, and the Elements and Offsets that lead from it to another.
  struct Path {
    ir::ValueId base{};
    std::vector<const ir::Instruction*> steps;
  };

  /// An index of the form `row * width + column`, with a uniform width and a column that is less than it.
  struct RowMajor {
    ir::ValueId row, width, column;
  };
  using IndexPairs = std::vector<std::pair<ir::ValueId, ir::ValueId>>;

  const Memories& memories_of(const Access& access) const { return memories_[ir::index_of(access.pointer)]; }
  bool is_written(const Memories& memories) const { return may_overlap(memories, written_, threads_.disjoint); }
  Path path_to(ir::ValueId pointer) const;
  bool are_same_and_uniform(ir::ValueId a, ir::ValueId b) const;
  bool are_laid_out_alike(const ir::Instruction& a, const ir::Instruction& b) const;
  IndexPairs positions_that_agree(const Access& a, const Access& b) const;
  std::optional<RowMajor> as_row_major(ir::ValueId index, ir::BlockId block) const;
  ir::ValueIds with_dividends(ir::ValueIds values) const;
  void find_guards();
  void learn_guard(ir::ValueId condition, bool holds, ir::BlockId block, int depth);
  void drop_private_arrays();

  const ir::Function& function_;
  Threads threads_;
  Ranges ranges_;
  std::vector<Memories> memories_;
  std::vector<Access> accesses_;
  Memories written_;
  AffineForms forms_;
  Phases phases_;
  LanePairs pairs_;
  /// For each block, values that are tested on the way there, and the uniform one that each then equals.
  std::vector<std::vector<std::pair<ir::ValueId, ir::ValueId>>> guards_;
};

}  // namespace kukri::analysis
