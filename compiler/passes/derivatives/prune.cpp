#include "compiler/passes/derivatives/prune.hpp"

#include "compiler/ir/graph.hpp"

namespace kukri::passes::derivatives {

using namespace ir;

namespace {

class Liveness {
 public:
  Liveness(const StructuredBuilder& b, const Needs& needs)
      : live(b.function().values.size()), b_(b), function_(b.function()), homes_(home_blocks(function_)) {
    for (const Block& block : function_.blocks) {
      for (const ValueId id : block.body) note_uses(block, id);
    }
    for (const ValueId id : needs.effects) mark(id, {});
    for (const ValueId id : needs.checks) mark(id, needs.spoiled);
    for (bool has_grown = true; std::exchange(has_grown, false);) {
      for (const ValueId id : needs.weak_checks) {
        if (!live[index_of(id)] && is_loop_live(id)) has_grown = mark(id, needs.spoiled) || has_grown;
      }
    }
  }

  std::vector<bool> live;

 private:
  void note_uses(const Block& block, ValueId id) {
    const Instruction& each = function_[id];
    for (std::size_t i = 0; i < each.operands.size(); ++i) {
      if (each.op == Op::Jump) feeds_[function_[block.targets.front()].parameters[i]].push_back(each.operands[i]);
      const bool writes = each.op == Op::Store ? i == 0 : each.op == Op::Library || each.op == Op::Foreign;
      const ValueId base = function_.base_of(each.operands[i]);
      if (writes && function_[base].op == Op::Local) feeds_[base].push_back(id);
    }
  }

  bool is_loop_live(ValueId id) const {
    std::size_t at = b_.construct_of(homes_[index_of(id)]);
    while (at != 0 && !b_.constructs()[at].is_loop) at = b_.constructs()[at].parent;
    const ValueIds& branches = b_.constructs()[at].branches;
    return branches.empty() || live[index_of(branches.front())];
  }

  /// It takes all of its marks back if it comes to something forbidden.
  bool mark(ValueId root, const std::set<ValueId>& forbidden) {
    ValueIds marked;
    for (ValueIds pending = {root}; !pending.empty();) {
      const ValueId id = pending.back();
      pending.pop_back();
      const Instruction& each = function_[id];
      if (live[index_of(id)] || each.is(kLiteral)) continue;
      if (forbidden.contains(id)) {
        for (const ValueId undone : marked) live[index_of(undone)] = false;
        return false;
      }
      live[index_of(marked.emplace_back(id))] = true;
      const auto add = [&](const ValueIds& more) { pending.insert(pending.end(), more.begin(), more.end()); };
      add(each.operands);
      if (const auto found = feeds_.find(id); found != feeds_.end()) add(found->second);
      const BlockId home = homes_[index_of(id)];
      std::size_t at = each.op == Op::Parameter ? b_.joined_at(home) : b_.construct_of(home);
      // A fork's own branch lies outside it, and so leads on to the next construct. A loop's lie inside.
      for (; at != 0; at = b_.constructs()[at].parent) {
        add(b_.constructs()[at].branches);
        if (!b_.constructs()[at].is_loop) break;
      }
    }
    return true;
  }

  const StructuredBuilder& b_;
  const Function& function_;
  std::vector<BlockId> homes_;
  std::map<ValueId, ValueIds> feeds_;  ///< What a parameter is given, and what writes a local array.
};

}  // namespace

std::vector<bool> prune(StructuredBuilder& b, const Needs& needs) {
  const std::vector<bool> live = Liveness(b, needs).live;
  Function& function = b.function();
  for (Block& block : function.blocks) {
    const ValueId end = block.body.back();
    std::erase_if(block.body, [&](ValueId id) { return id != end && !live[index_of(id)]; });
    if (block.targets.size() < 2 || live[index_of(end)]) continue;
    const ValueId never = b.constant(b.type_of(function[end].operands.front()), 0);
    function[end].operands = {never};
  }
  return live;
}

}  // namespace kukri::passes::derivatives
