#include <algorithm>
#include <utility>

#include "compiler/ir/builder.hpp"
#include "compiler/ir/edit.hpp"
#include "compiler/ir/graph.hpp"
#include "compiler/passes/passes.hpp"

namespace kukri::passes {

using namespace ir;

namespace {

/// Renumbers the reachable blocks in their order, and forgets the rest.
void drop_unreachable(Function& function) {
  const FlowGraph graph(function);
  std::vector<BlockId> numbers(function.blocks.size());
  std::vector<Block> kept;
  for (const BlockId id : graph.order()) {
    numbers[index_of(id)] = static_cast<BlockId>(kept.size());
    kept.push_back(std::move(function[id]));
  }
  for (Block& block : kept) {
    for (BlockId& target : block.targets) target = numbers[index_of(target)];
  }
  function.blocks = std::move(kept);
}

/// The jumps that lead to each block.
std::vector<ValueIds> incoming_jumps(const Function& function) {
  std::vector<ValueIds> jumps(function.blocks.size());
  for (const Block& block : function.blocks) {
    if (function[block.body.back()].op == Op::Jump) jumps[index_of(block.targets.front())].push_back(block.body.back());
  }
  return jumps;
}

class Folder {
 public:
  explicit Folder(Function& function) : function_(function) {}

  /// Returns whether another round may find more.
  bool run() {
    const std::vector<ValueIds> jumps = incoming_jumps(function_);
    for (std::size_t i = 0; i < function_.blocks.size(); ++i) {
      if (i > 0) forward_parameters(function_.blocks[i], jumps[i]);
      fold_body(function_.blocks[i]);
      fold_branch(function_.blocks[i]);
    }
    replacements_.apply_to(function_);
    return again_;
  }

 private:
  /// A parameter that is always given one value, or itself, is that value.
  void forward_parameters(const Block& block, const ValueIds& jumps) {
    for (std::size_t i = 0; i < block.parameters.size(); ++i) {
      const ValueId parameter = block.parameters[i];
      std::optional<ValueId> only;
      const bool is_one = std::ranges::all_of(jumps, [&](ValueId jump) {
        const ValueId given = replacements_(function_[jump].operands[i]);
        if (given == parameter) return true;
        if (!only) only = given;
        return function_.same_value(given, *only);
      });
      if (is_one && only) replacements_.add(parameter, *only);
    }
  }

  void fold_body(Block& block) {
    std::erase_if(block.body, [this](ValueId id) {
      replacements_.apply_to(function_[id]);
      if (function_[id].op == Op::Check) return function_.constant(function_[id].operands.front()) == 1U;
      const std::optional<ValueId> folded = fold(function_, Instruction(function_[id]));
      if (folded) replacements_.add(id, *folded);
      return folded.has_value();
    });
  }

  void fold_branch(Block& block) {
    Instruction& end = function_[block.body.back()];
    if (end.op != Op::Branch && end.op != Op::Switch) return;
    const ValueId subject = end.operands.front();
    const std::optional<std::uint64_t> bits = function_.constant(subject);
    if (!bits) return;
    std::size_t taken = *bits != 0 ? 0 : 1;
    if (end.op == Op::Switch)
      taken = std::ranges::find(block.cases, sign_extend(*bits, function_[subject].type)) - block.cases.begin();
    block.targets = {block.targets[taken]};
    block.cases.clear();
    end = {.op = Op::Jump, .span = end.span};
    again_ = true;
  }

  Function& function_;
  Replacements replacements_;
  bool again_ = false;
};

std::vector<bool> find_live(const Function& function, const std::vector<ValueIds>& jumps) {
  std::vector<bool> live(function.values.size());
  std::vector<std::pair<std::size_t, std::size_t>> homes(function.values.size());
  ValueIds pending = function.parameters();
  for (std::size_t block = 0; block < function.blocks.size(); ++block) {
    const ValueIds& parameters = function.blocks[block].parameters;
    for (std::size_t i = 0; i < parameters.size(); ++i) homes[index_of(parameters[i])] = {block, i};
  }
  for_each_instruction(function, [&](ValueId id, const Instruction& instruction) {
    if (has_side_effects(function, instruction)) pending.push_back(id);
  });
  while (!pending.empty()) {
    const ValueId id = pending.back();
    pending.pop_back();
    if (live[index_of(id)]) continue;
    live[index_of(id)] = true;
    if (function[id].op == Op::Parameter) {
      const auto [block, position] = homes[index_of(id)];
      for (const ValueId jump : jumps[block]) pending.push_back(function[jump].operands[position]);
    } else if (function[id].op != Op::Jump) {
      std::ranges::copy(function[id].operands, std::back_inserter(pending));
    }
  }
  return live;
}

/// Appends a block to its one predecessor, where that has no other successor.
void merge_blocks(Function& function) {
  std::vector<int> entries(function.blocks.size());
  for (const Block& block : function.blocks) {
    for (const BlockId target : block.targets) ++entries[index_of(target)];
  }
  for (Block& block : function.blocks) {
    while (block.targets.size() == 1 && function[block.body.back()].op == Op::Jump) {
      const BlockId target = block.targets.front();
      if (entries[index_of(target)] != 1 || !function[target].parameters.empty()) break;
      Block next = std::exchange(function[target], {});
      block.body.pop_back();
      std::ranges::copy(next.body, std::back_inserter(block.body));
      block.targets = std::move(next.targets);
      block.cases = std::move(next.cases);
    }
  }
}

}  // namespace

void drop_unused(Function& function) {
  const std::vector<ValueIds> jumps = incoming_jumps(function);
  const std::vector<bool> live = find_live(function, jumps);
  const auto is_dead = [&](ValueId id) { return !live[index_of(id)]; };
  for (std::size_t i = 0; i < function.blocks.size(); ++i) {
    Block& block = function.blocks[i];
    for (const ValueId jump : jumps[i]) {
      const ValueIds given = std::exchange(function[jump].operands, {});
      for (std::size_t at = 0; at < given.size(); ++at) {
        if (!is_dead(block.parameters[at])) function[jump].operands.push_back(given[at]);
      }
    }
    std::erase_if(block.parameters, is_dead);
    std::erase_if(block.body, is_dead);
  }
}

void simplify(Function& function) {
  constexpr int kRounds = 4;  // What is left after these, LLVM finds.
  bool again = true;
  for (int round = 0; again && round < kRounds; ++round) {
    drop_unreachable(function);
    again = Folder(function).run();
  }
  drop_unreachable(function);
  drop_unused(function);
  merge_blocks(function);
  drop_unreachable(function);
}

}  // namespace kukri::passes
