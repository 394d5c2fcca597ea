// How each integer and address grows from one thread to the next along an axis, and from one block to the next.
//
// Passes change code by these, so they hold even where arithmetic wraps. The forms of affine.hpp say more, but assume
// that an index does not.
#pragma once

#include "compiler/ir/graph.hpp"
#include "runtime/launch/facts.hpp"

namespace kukri::analysis {

struct Slope {
  std::int64_t thread = 0, block = 0;
  /// A term has been added that may depend on the thread in some other way.
  bool has_rest = false;
  /// It is a sum, a multiple or a widening of its operands, and its slopes follow from theirs.
  bool is_linear = false;
};

/// A snapshot.
class Slopes {
 public:
  Slopes(const ir::Function& function, const ir::FlowGraph& graph, int axis, const rt::Extents& block);

  const Slope& operator[](ir::ValueId value) const { return slopes_[ir::index_of(value)]; }
  /// What the next thread's value is more than this one's, if that is constant.
  std::optional<std::int64_t> step(ir::ValueId value) const;

 private:
  std::optional<std::int64_t> factor(ir::ValueId value) const;
  std::optional<Slope> linear(const ir::Instruction& each) const;

  const ir::Function& function_;
  int axis_;
  rt::Extents block_;
  std::vector<Slope> slopes_;
};

}  // namespace kukri::analysis
