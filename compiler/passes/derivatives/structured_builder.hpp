// Emits nested branches and loops with variables, and gives blocks the parameters that those turn out to need.
#pragma once

#include <functional>
#include <map>

#include "compiler/ir/builder.hpp"

namespace kukri::passes::derivatives {

enum class Variable : std::uint32_t {};

class StructuredBuilder : public ir::Builder {
 public:
  /// A branch or a loop. The first stands for the whole function.
  struct Construct {
    std::size_t parent = 0;
    bool is_loop = false;
    ir::ValueIds branches = {};
  };

  /// The function has an unfinished entry block, and no other.
  explicit StructuredBuilder(ir::Function& function);

  /// It holds 0 until it is written. It is carried round the loops that are deeper than `depth`. In the others each
  /// pass starts with what it held before the loop.
  Variable variable(Repr type, int depth);
  /// One that every loop from here on carries.
  Variable variable(ir::ValueId first);
  static constexpr int kNeverCarried = 1 << 30;
  /// How many loops are open.
  int depth() const { return static_cast<int>(loops_.size()); }
  ir::ValueId read(Variable variable);
  void write(Variable variable, ir::ValueId value);

  /// A Branch, or a Switch if it has cases. `arm` emits each of the ways in turn.
  void fork(ir::ValueId subject, const std::vector<std::int64_t>& cases, const std::function<void(std::size_t)>& arm);
  void when(ir::ValueId condition, const std::function<void()>& body);
  /// It repeats until leave_unless(), which the body calls outside any fork.
  void loop(const std::function<void()>& body);
  void leave_unless(ir::ValueId condition, const std::function<void()>& on_leaving = [] {});
  /// A local array, in the entry block.
  ir::ValueId room(std::int64_t bytes, int alignment);

  const std::vector<Construct>& constructs() const { return constructs_; }
  /// The innermost around a block's instructions, and the one that decides its parameters.
  std::size_t construct_of(ir::BlockId block) const { return segments_[ir::index_of(block)].construct; }
  std::size_t joined_at(ir::BlockId block) const { return segments_[ir::index_of(block)].joined; }

 private:
  /// What is known of each block. They are numbered as they are begun.
  struct Segment {
    std::optional<ir::BlockId> before;       ///< For a join, the block before its construct.
    std::vector<ir::BlockId> arrivals = {};  ///< The blocks that jump here.
    int header_depth = 0;
    std::size_t construct = 0, joined = 0;
    std::map<Variable, ir::ValueId> values = {};
    std::vector<Variable> carried = {};  ///< One for each of a header's parameters.
  };
  struct VariableInfo {
    Repr type;
    int depth;
    std::vector<ir::BlockId> writes = {};
  };

  ir::BlockId begin(ir::BlockId before);
  void join(ir::BlockId before, const std::vector<ir::BlockId>& arrivals);
  ir::ValueId value_after(ir::BlockId block, Variable variable);
  ir::ValueId merge(ir::BlockId block, Variable variable);
  ir::ValueId carry(ir::BlockId header, Variable variable);
  void pass(ir::BlockId from, ir::ValueId value);
  bool is_written(Variable variable, ir::BlockId after, ir::BlockId until) const;

  std::vector<Segment> segments_;
  std::vector<VariableInfo> variables_;
  std::vector<Construct> constructs_;
  std::size_t construct_ = 0;
  std::vector<std::vector<ir::BlockId>> loops_;  ///< The exits of each that is open.
};

}  // namespace kukri::passes::derivatives
