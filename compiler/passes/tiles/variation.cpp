#include "compiler/passes/tiles/variation.hpp"

#include <set>

#include "compiler/analysis/dependence.hpp"

namespace kukri::passes::tiles {

using namespace ir;

namespace {

bool is_agreed(const Instruction& each) {
  return each.op == Op::FromThreads || (each.op == Op::Wait && rt::cpu::is_barrier(each.wait()));
}

}  // namespace

bool is_threads_own(const Instruction& each) {
  return each.asks(Special::Thread) || each.asks(Special::Lane) || each.is(kAtomic | kOpaque) || each.reads_afresh() ||
         each.op == Op::ToThreads || (each.op == Op::Wait && !is_agreed(each));
}

Variation::Variation(const Program& program, const Source& source)
    : source_(source), varies_(source.function.values.size()), partings_(source.function.blocks.size()) {
  const std::vector<bool> is_own = functions_reaching(program, is_threads_own);
  const std::vector<std::optional<BlockId>> joins = analysis::find_joins(source.function, source.graph);
  const auto any_varies = [this](const ValueIds& values) {
    return std::ranges::any_of(values, [this](ValueId each) { return varies(each); });
  };
  std::set<BlockId> parted;
  while (std::exchange(has_grown_, false)) {
    for (const BlockId id : source.order) {
      const Block& block = source.function[id];
      for (const ValueId value : block.body) {
        const Instruction& each = source[value];
        const bool calls_own =
            each.op == Op::Call && is_own[each.callee()] && !program.functions[each.callee()].is_elementwise;
        if (is_threads_own(each) || calls_own || each.op == Op::Local ||
            (!is_agreed(each) && any_varies(each.operands)))
          mark(value);
      }
      const Instruction& end = source[block.body.back()];
      for (std::size_t i = 0; end.op == Op::Jump && i < end.operands.size(); ++i) {
        if (varies(end.operands[i])) mark(source.function[block.targets.front()].parameters[i]);
      }
      if (block.targets.size() > 1 && any_varies(end.operands) && parted.insert(id).second)
        part_at(id, joins[index_of(id)]);
    }
  }
}

void Variation::mark(ValueId value) {
  has_grown_ = has_grown_ || !varies(value);
  varies_[index_of(value)] = true;
}

void Variation::part_at(BlockId branch, std::optional<BlockId> join) {
  const Function& function = source_.function;
  std::set<BlockId> seen;
  std::vector<const Instruction*> arrivals;
  for (std::vector<BlockId> pending = function[branch].targets; !pending.empty();) {
    const BlockId id = pending.back();
    pending.pop_back();
    if (id == join || !seen.insert(id).second) continue;
    const Block& block = function[id];
    if (!parting(id)) partings_[index_of(id)] = function[function[branch].body.back()].span;
    for (const ValueId value : block.parameters) mark(value);
    for (const ValueId value : block.body) mark(value);
    std::ranges::copy(block.targets, std::back_inserter(pending));
    if (block.targets.size() == 1 && block.targets.front() == join) arrivals.push_back(&function[block.body.back()]);
  }
  for (const Instruction* const jump : arrivals) {
    for (std::size_t i = 0; join && i < jump->operands.size(); ++i) {
      if (!function.same_value(jump->operands[i], arrivals.front()->operands[i])) mark(function[*join].parameters[i]);
    }
  }
}

}  // namespace kukri::passes::tiles
