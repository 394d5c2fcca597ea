#include "compiler/analysis/memories.hpp"

#include <algorithm>
#include <utility>

namespace kukri::analysis {

using namespace ir;
using Kind = Memory::Kind;

namespace {

/// For a pointer that is not made from others.
Memories own_memory(const Program& program, const Instruction& pointer) {
  switch (pointer.op) {
    case Op::Parameter:
    case Op::Local:
    case Op::Offset:
    case Op::Element:
    case Op::Select: return {};
    case Op::Constant: return pointer.bits() == 0 ? Memories() : Memories{{Kind::Unknown}};
    case Op::Global: break;
    default: return {{Kind::Unknown}};
  }
  const Global::Space space = program.globals[pointer.global()].space;
  if (space == Global::Space::Shared) return {{Kind::Shared, pointer.global()}};
  return space == Global::Space::DynamicShared ? Memories{{Kind::DynamicShared}} : Memories();
}

}  // namespace

std::vector<Memories> find_memories(const Program& program, const Function& function, const FlowGraph& graph) {
  std::vector<Memories> memories(function.values.size());
  for (std::size_t i = 0; i < function.values.size(); ++i) {
    if (function.values[i].type == Repr::Ptr) memories[i] = own_memory(program, function.values[i]);
  }
  for (const ValueId parameter : function.parameters()) {
    if (function[parameter].type == Repr::Ptr) memories[index_of(parameter)] = {{Kind::Argument, index_of(parameter)}};
  }
  bool grew = true;
  const auto flow = [&](ValueId from, ValueId to) {
    for (const Memory& memory : memories[index_of(from)]) grew = memories[index_of(to)].insert(memory).second || grew;
  };
  while (std::exchange(grew, false)) {
    for (const BlockId block : graph.order()) {
      for (const ValueId id : function[block].body) {
        const Instruction& each = function[id];
        for (std::size_t i = 0; i < each.operands.size(); ++i) {
          if (each.op == Op::Jump) flow(each.operands[i], function[function[block].targets.front()].parameters[i]);
          if (each.is(kAddress) || each.op == Op::Select) flow(each.operands[i], id);
        }
      }
    }
  }
  return memories;
}

bool may_overlap(const Memories& a, const Memories& b, bool disjoint) {
  const auto overlap = [disjoint](const Memory& x, const Memory& y) {
    if (x == y || x.kind == Kind::Unknown || y.kind == Kind::Unknown) return true;
    return !disjoint && x.kind == Kind::Argument && y.kind == Kind::Argument;
  };
  return std::ranges::any_of(
      a, [&](const Memory& x) { return std::ranges::any_of(b, [&](const Memory& y) { return overlap(x, y); }); });
}

}  // namespace kukri::analysis
