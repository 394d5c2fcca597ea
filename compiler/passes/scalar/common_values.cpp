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
    // A test that has been passed is passed again, whatever its message.
    const Key key = value.op == Op::Check ? Key(value.op, value.type, 0, 0, {value.operands.front()})
                                          : Key(value.op, value.type, value.imm, value.aux, value.operands);
    const auto [entry, added] = latest.try_emplace(key, id, block);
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
        if (function[operand].is(kLiteral)) share(operand, BlockId{});
      }
      replacements.apply_to(function[id]);
      return (is_pure(function, function[id]) || function[id].op == Op::Check) && share(id, block);
    });
  }
}

}  // namespace kukri::passes
