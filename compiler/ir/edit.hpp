// What several passes ask of a function, or change in it.
#pragma once

#include <functional>
#include <map>

#include "compiler/ir/builder.hpp"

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

/// Computes values of one function again, at a builder's place in that function or in another.
class Recomputation {
 public:
  /// It gives what stands for a value, or nothing if that is to be computed from its operands.
  using Given = std::function<std::optional<ValueId>(ValueId)>;

  Recomputation(Builder& b, const Function& source, Given given) : b_(b), source_(source), given_(std::move(given)) {}
  ValueId operator()(ValueId value);

 private:
  Builder& b_;
  const Function& source_;
  Given given_;
  std::map<ValueId, ValueId> copies_;
};

/// Puts what `emit` appends to the builder's block at that position in it.
void insert_at(Builder& b, BlockId block, std::size_t position, const std::function<void()>& emit);

/// `for (i = begin; i < end; i += step) body(i)`, for sums that do not wrap.
void emit_for(Builder& b, ValueId begin, ValueId end, ValueId step, const std::function<void(ValueId)>& body);
void emit_if(Builder& b, ValueId condition, const std::function<void()>& body);

/// Moves a block's instructions from `position` on, and its edges, to a new block. The old one is left unfinished.
BlockId split_block(Function& function, BlockId block, std::size_t position);

/// A function with the same name and parameters, and an unfinished entry block.
Function entry_like(const Function& model);

bool calls_itself(const Program& program, std::size_t function);
bool has_shared_memory(const Program& program);

/// Takes out what is there only for a debugger.
void forget_variables(Function& function);

/// For each value, how many operands name it.
std::vector<int> count_uses(const Function& function);

}  // namespace kukri::ir
