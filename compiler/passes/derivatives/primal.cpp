#include "compiler/passes/derivatives/primal.hpp"

namespace kukri::passes::derivatives {

using namespace ir;

Primal::Primal(const Program& program, Function function)
    : program(program), function(std::move(function)), graph(this->function), loops(this->function, graph) {
  index();
}

void Primal::index() {
  homes_ = home_blocks(function);
  users_.assign(function.values.size(), {});
  given_.assign(function.values.size(), {});
  values_.clear();
  for (const BlockId id : graph.order()) {
    const Block& block = function[id];
    values_.insert(values_.end(), block.parameters.begin(), block.parameters.end());
    values_.insert(values_.end(), block.body.begin(), block.body.end());
    for (const ValueId value : block.body) {
      const Instruction& each = function[value];
      for (std::size_t i = 0; i < each.operands.size(); ++i) {
        const ValueId user = each.op == Op::Jump ? function[block.targets.front()].parameters[i] : value;
        users_[index_of(each.operands[i])].push_back(user);
        if (each.op == Op::Jump) given_[index_of(user)].push_back(each.operands[i]);
      }
    }
  }
}

const ValueIds& Primal::sources(ValueId id) const {
  return function[id].op == Op::Parameter ? given_[index_of(id)] : function[id].operands;
}

const Loop* Primal::loop_at(BlockId block) const {
  const Loop* const loop = loops.innermost(block);
  return loop != nullptr && loop->header == block ? loop : nullptr;
}

BlockId Primal::entry_of(const Loop& loop) const {
  return *std::ranges::find_if(graph.predecessors(loop.header), [&](BlockId from) { return !loop.holds(from); });
}

}  // namespace kukri::passes::derivatives
