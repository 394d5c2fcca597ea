// Range analysis: bounds on each integer of a function, narrowed by the conditions on the way to each use.
#pragma once

#include <array>
#include <unordered_map>

#include "compiler/analysis/interval.hpp"
#include "compiler/ir/graph.hpp"

namespace kukri::analysis {

/// What may be taken for granted in a function.
struct Assumptions {
  /// The hardware's limits, and nothing else.
  Assumptions();

  std::vector<Interval> parameters;  ///< Empty if nothing is known of them.
  std::array<Interval, static_cast<int>(ir::Special::DynamicSharedBytes) + 1> specials;
  /// An Offset within any array, in steps of at least this many bytes, takes fewer than 2^31 of them.
  std::int64_t short_step = INT64_MAX;
};

/// A snapshot: it knows the values that the function had when it was made.
class Ranges {
 public:
  Ranges(const ir::Function& function, const Assumptions& assumptions);

  const ir::FlowGraph& graph() const { return graph_; }
  /// Wherever it is used.
  Interval of(ir::ValueId value) const;
  Interval at(ir::ValueId value, ir::BlockId block) const;
  std::vector<Interval> operands_at(const ir::Instruction& instruction, ir::BlockId block) const;
  /// Whether an instruction's result is what it would be if integers neither wrapped nor saturated.
  bool never_wraps(const ir::Instruction& instruction, ir::BlockId block) const;
  /// Whether the tests on the way there have shown that `0 <= index < extent`.
  bool is_index_below(ir::ValueId index, ir::ValueId extent, ir::BlockId block) const;

  /// In `from` and the blocks that it dominates: `value op other`, or with `reversed`, `other op value`.
  struct Condition {
    ir::BlockId from;
    ir::Op op;
    ir::ValueId other;
    bool reversed;
  };
  const std::vector<Condition>& conditions_on(ir::ValueId value) const { return conditions_[ir::index_of(value)]; }

 private:
  /// A loop's counter that takes only the values `first + n * step`, until it saturates.
  struct Progression {
    std::int64_t first, step;
  };

  void find_progressions(ir::BlockId header);
  void learn(ir::ValueId condition, bool holds, ir::BlockId from, int depth);
  Interval evaluate(const ir::Instruction& instruction, ir::BlockId block) const;
  Interval incoming(ir::BlockId block, std::size_t position) const;
  bool sweep(bool widen);

  const ir::Function& function_;
  const Assumptions& assumptions_;
  ir::FlowGraph graph_;
  std::vector<Interval> intervals_;
  std::vector<std::vector<Condition>> conditions_;
  std::unordered_map<ir::ValueId, Progression> progressions_;
};

}  // namespace kukri::analysis
