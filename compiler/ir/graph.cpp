#include "compiler/ir/graph.hpp"

#include <algorithm>
#include <ranges>
#include <set>

namespace kukri::ir {
namespace {

/// Depth first from `root`, without recursion.
template <class Successors>
std::vector<std::size_t> postorder(std::size_t root, std::size_t count, Successors successors) {
  std::vector<std::size_t> order;
  std::vector<bool> seen(count);
  std::vector<std::pair<std::size_t, std::vector<std::size_t>>> path = {{root, successors(root)}};
  seen[root] = true;
  while (!path.empty()) {
    auto& [node, pending] = path.back();
    if (pending.empty()) {
      order.push_back(node);
      path.pop_back();
      continue;
    }
    const std::size_t next = pending.back();
    pending.pop_back();
    if (seen[next]) continue;
    seen[next] = true;
    path.emplace_back(next, successors(next));
  }
  return order;
}

}  // namespace

FlowGraph::FlowGraph(const Function& function)
    : position_(function.blocks.size(), kNowhere), predecessors_(function.blocks.size()) {
  find_order(function);
  find_dominators();
  number_dominator_tree();
}

void FlowGraph::find_order(const Function& function) {
  const std::vector<std::size_t> finished = postorder(0, function.blocks.size(), [&](std::size_t block) {
    std::vector<std::size_t> targets;
    for (const BlockId target : function.blocks[block].targets) targets.push_back(index_of(target));
    return targets;
  });
  for (const std::size_t block : std::views::reverse(finished)) {
    position_[block] = order_.size();
    order_.push_back(static_cast<BlockId>(block));
    for (const BlockId target : function.blocks[block].targets)
      predecessors_[index_of(target)].push_back(order_.back());
  }
}

/// Cooper, Harvey and Kennedy's iteration.
void FlowGraph::find_dominators() {
  dominator_.assign(position_.size(), BlockId{});
  std::vector<bool> done(position_.size());
  done[0] = true;
  // A block that an earlier meet of the same join has passed is under `found` already. Stopping there keeps a long
  // chain of exits linear.
  std::vector<std::size_t> passed_by(position_.size());
  std::size_t join = 0;
  const auto meet = [&](BlockId found, BlockId from) {
    while (found != from && passed_by[index_of(from)] != join) {
      BlockId& deeper = position_[index_of(found)] > position_[index_of(from)] ? found : from;
      passed_by[index_of(deeper)] = join;
      deeper = immediate_dominator(deeper);
    }
    return found;
  };
  for (bool changed = true; changed;) {
    changed = false;
    for (std::size_t i = 1; i < order_.size(); ++i) {
      const std::size_t block = index_of(order_[i]);
      std::optional<BlockId> found;
      ++join;
      for (const BlockId from : predecessors_[block]) {
        if (done[index_of(from)]) found = found ? meet(*found, from) : from;
      }
      changed = changed || !done[block] || dominator_[block] != found;
      dominator_[block] = found.value_or(BlockId{});
      done[block] = true;
    }
  }
}

void FlowGraph::number_dominator_tree() {
  std::vector<std::size_t> size(position_.size(), 1);
  for (std::size_t i = order_.size(); i-- > 1;)
    size[index_of(immediate_dominator(order_[i]))] += size[index_of(order_[i])];
  enter_.assign(position_.size(), 0);
  leave_.assign(position_.size(), 0);
  std::vector<std::size_t> next_free(position_.size());
  for (const BlockId id : order_) {
    const std::size_t block = index_of(id);
    if (block != 0) {
      std::size_t& free = next_free[index_of(immediate_dominator(id))];
      enter_[block] = free;
      free += size[block];
    }
    next_free[block] = enter_[block] + 1;
    leave_[block] = enter_[block] + size[block];
  }
}

std::vector<BlockId> FlowGraph::loop_at(BlockId header) const {
  std::vector<BlockId> pending;
  std::ranges::copy_if(predecessors(header), std::back_inserter(pending),
                       [&](BlockId from) { return is_back_edge(from, header); });
  if (pending.empty()) return {};
  std::set<BlockId> loop = {header};
  while (!pending.empty()) {
    const BlockId block = pending.back();
    pending.pop_back();
    if (loop.insert(block).second) std::ranges::copy(predecessors(block), std::back_inserter(pending));
  }
  return {loop.begin(), loop.end()};
}

std::vector<BlockId> home_blocks(const Function& function) {
  std::vector<BlockId> homes(function.values.size());
  for (std::size_t i = 0; i < function.blocks.size(); ++i) {
    for (const ValueId id : function.blocks[i].parameters) homes[index_of(id)] = static_cast<BlockId>(i);
    for (const ValueId id : function.blocks[i].body) homes[index_of(id)] = static_cast<BlockId>(i);
  }
  return homes;
}

std::vector<std::size_t> callees_first(const Program& program) {
  const std::size_t root = program.functions.size();
  std::vector<std::size_t> order = postorder(root, root + 1, [&](std::size_t function) {
    std::vector<std::size_t> callees;
    if (function == root) {
      for (const Region& region : program.regions) callees.insert(callees.begin(), region.function);
      if (callees.empty()) callees.push_back(program.entry);
      return callees;
    }
    for_each_instruction(program.functions[function], [&](ValueId, const Instruction& instruction) {
      if (instruction.op == Op::Call) callees.push_back(instruction.callee());
    });
    return callees;
  });
  order.pop_back();
  return order;
}

std::vector<bool> functions_reaching(const Program& program, bool (*matches)(const Instruction&)) {
  std::vector<bool> reaches(program.functions.size());
  const std::vector<std::size_t> order = callees_first(program);
  for (bool changed = true; changed;) {
    changed = false;
    for (const std::size_t function : order) {
      if (reaches[function]) continue;
      for_each_instruction(program.functions[function], [&](ValueId, const Instruction& instruction) {
        if (matches(instruction) || (instruction.op == Op::Call && reaches[instruction.callee()]))
          changed = reaches[function] = true;
      });
    }
  }
  return reaches;
}

}  // namespace kukri::ir
