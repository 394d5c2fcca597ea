// A replay would find a local array as a later pass of a loop has left it. Values have no such trouble.
#include <map>

#include "compiler/ir/edit.hpp"
#include "compiler/passes/derivatives/prepare.hpp"
#include "compiler/passes/passes.hpp"
#include "compiler/source/limits.hpp"

namespace kukri::passes::derivatives {

using namespace ir;

namespace {

struct Cells {
  Repr type = Repr::Void;
  std::size_t first = 0, count = 0;
};

std::map<ValueId, Cells> find_cells(const Function& function) {
  std::map<ValueId, Cells> all;
  ValueIds escaping;
  for_each_instruction(function, [&](ValueId, const Instruction& each) {
    for (std::size_t i = 0; i < each.operands.size() && !each.is(kAddress); ++i) {
      const ValueId base = function.base_of(each.operands[i]);
      if (function[base].op != Op::Local) continue;
      const bool is_access = i == 0 && (each.op == Op::Load || each.op == Op::Store);
      const Repr type = each.op == Op::Store ? function[each.operands[1]].type : each.type;
      if (is_access && all.try_emplace(base, Cells{type}).first->second.type == type) continue;
      escaping.push_back(base);
    }
  });
  for (const ValueId base : escaping) all.erase(base);
  for (auto& [base, cells] : all) cells.count = function[base].bytes() / byte_size(cells.type);
  std::erase_if(all,
                [](const auto& each) { return each.second.count > limits::kSmallElements || each.second.count == 0; });
  return all;
}

ValueId bytes_from_base(Builder& b, ValueId address) {
  const Instruction each = b.function()[address];
  if (!each.is(kAddress)) return b.i64(0);
  ValueId steps = each.op == Op::Offset ? each.operands[1] : b.i64(0);
  for (int axis = 0; each.op == Op::Element && axis < element_rank(each); ++axis) {
    const auto [position, measure, is_picked] = element_axis(each, axis);
    steps = each.bytes() == kStrided ? b.op(Op::Add, {steps, b.op(Op::Mul, {position, measure})})
                                     : b.op(Op::Add, {b.op(Op::Mul, {steps, measure}), position});
  }
  const ValueId bytes = b.op(Op::Mul, {steps, b.i64(each.bytes() == kStrided ? 1 : each.bytes())});
  return b.op(Op::Add, {bytes_from_base(b, each.operands[0]), bytes});
}

/// Gives what a load does.
ValueId access(Builder& b, const Instruction& each, std::span<ValueId> cells) {
  const ValueId offset = bytes_from_base(b, each.operands[0]);
  ValueId loaded = cells.front();
  for (std::size_t i = 0; i < cells.size(); ++i) {
    const ValueId is_it = b.op(Op::Eq, {offset, b.i64(static_cast<std::int64_t>(i) * byte_size(b.type_of(loaded)))});
    if (each.op == Op::Load) loaded = b.select(is_it, cells[i], loaded);
    if (each.op == Op::Store) cells[i] = b.select(is_it, each.operands[1], cells[i]);
  }
  return loaded;
}

}  // namespace

void promote_cells(Function& function) {
  std::map<ValueId, Cells> all = find_cells(function);
  if (all.empty()) return;
  straighten(function);
  const FlowGraph graph(function);
  Builder b(function);
  ValueIds zeros;
  for (auto& [base, cells] : all) {
    cells.first = zeros.size();
    zeros.insert(zeros.end(), cells.count, b.constant(cells.type, 0));
  }
  std::vector<ValueIds> ends(function.blocks.size());
  Replacements replacements;
  const auto is_join = [&](BlockId id) { return graph.predecessors(id).size() > 1; };
  for (const BlockId id : graph.order()) {
    ValueIds held = id == BlockId{} || is_join(id) ? zeros : ends[index_of(graph.predecessors(id).front())];
    for (ValueId& each : held) each = is_join(id) ? b.parameter(id, b.type_of(each)) : each;
    b.move_to(id);
    for (const ValueId value : std::exchange(function[id].body, {})) {
      const Instruction each = function[value];
      const auto found = each.is(kAccess) ? all.find(function.base_of(each.operands[0])) : all.end();
      if (each.op == Op::Jump && is_join(function[id].targets.front()))
        std::ranges::copy(held, std::back_inserter(function[value].operands));
      b.span = each.span;
      if (found == all.end()) {
        function[id].body.push_back(value);
      } else {
        replacements.add(value, access(b, each, std::span(held).subspan(found->second.first, found->second.count)));
      }
    }
    ends[index_of(id)] = std::move(held);
  }
  replacements.apply_to(function);
  simplify(function);
}

}  // namespace kukri::passes::derivatives
