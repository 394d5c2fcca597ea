#include <map>
#include <tuple>

#include "compiler/ir/edit.hpp"
#include "compiler/ir/graph.hpp"
#include "compiler/passes/passes.hpp"

namespace kukri::passes {

using namespace ir;

void share_common_values(Function& function) {
  using Key = std::tuple<Op, Repr, std::int64_t, std::int32_t, ValueIds>;
  const FlowGraph graph(function);
  std::map<Key, std::pair<ValueId, BlockId>> latest;
  Replacements replacements;
  // Returns whether an earlier value takes this one's place.
  const auto share = [&](ValueId id, BlockId block) {
    const Instruction& value = function[id];
    const auto [entry, added] =
        latest.try_emplace({value.op, value.type, value.imm, value.aux, value.operands}, id, block);
    if (added || entry->second.first == id) return false;
    if (!graph.dominates(entry->second.second, block)) {
      entry->second = {id, block};
      return false;
    }
    replacements.add(id, entry->second.first);
    return true;
  };
  for (const BlockId block : graph.order()) {
    std::erase_if(function[block].body, [&](ValueId id) {
      for (const ValueId operand : function[id].operands) {
        if (function[operand].floats()) share(operand, BlockId{});
      }
      replacements.apply_to(function[id]);
      return info_of(function[id].op).effect == Effect::None && !has_side_effects(function, function[id]) &&
             share(id, block);
    });
  }
}

}  // namespace kukri::passes
