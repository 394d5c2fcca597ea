// What a space's body does on the sample: how its accesses move through memory, and how much it computes.
#pragma once

#include "compiler/passes/regroup/survey.hpp"

namespace kukri::passes::regroup {

/// One of the loops around an access.
struct Repeat {
  const analysis::Loop* loop = nullptr;
  std::int64_t stride = 0;  ///< In bytes, from one pass to the next.
  double passes = 1;
  bool is_unrolled = false;
};

struct Stream {
  enum class Kind : std::uint8_t { Load, Store, Atomic };

  ir::ValueId instruction{};
  Kind kind = Kind::Load;
  int bytes = 0;
  std::array<std::int64_t, kMostAxes> strides{};
  std::vector<Repeat> loops;   ///< The innermost comes first.
  std::int64_t offset = 0;     ///< From its array's start, at a point whose coordinates are round.
  bool is_also_read = false;   ///< Its array is, so the cache holds what a store leaves out.
  bool may_be_aligned = true;  ///< Whether the code can know it, if it is.
  /// For the first of some accesses that lie close together: how many, and the box that they span, in steps of each
  /// stride.
  int members = 1;
  std::map<std::int64_t, std::pair<std::int64_t, std::int64_t>> box;
  bool is_neighbour = false;  ///< It is one of the others.
};

struct Traffic {
  explicit Traffic(const Survey& survey);

  /// How often a point runs the block.
  double weight_of(ir::BlockId block) const { return weights[ir::index_of(block)]; }

  std::vector<Stream> streams;
  std::vector<double> weights;
  std::map<ir::BlockId, int> short_loops;  ///< The passes of each loop that is written out whole, by its header.
  // Each of these is by the set of axes that its instructions or values vary along.
  std::map<unsigned, double> work;     ///< Instructions that a point runs.
  std::map<unsigned, double> length;   ///< Instructions in the code.
  std::map<unsigned, double> carried;  ///< Registers that are held through loops.
};

}  // namespace kukri::passes::regroup
