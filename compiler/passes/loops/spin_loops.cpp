// A loop may be waiting for another thread if it sleeps, branches on what one of its atomics saw, or fences and
// branches on anything that it has read.
#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "compiler/analysis/loops.hpp"
#include "compiler/ir/builder.hpp"
#include "compiler/ir/edit.hpp"
#include "compiler/ir/graph.hpp"
#include "compiler/passes/passes.hpp"

namespace kukri::passes {

using namespace ir;

namespace {

bool pauses(const Instruction& instruction) { return instruction.op == Op::Fence || instruction.op == Op::Sleep; }
bool observes(const Instruction& instruction) { return instruction.is(kAtomic) || instruction.reads_afresh(); }

struct Callees {
  std::vector<bool> pausing, observing;
};

bool may_spin(const Function& function, const std::vector<BlockId>& loop, const Callees& callees) {
  const bool is_paused = std::ranges::any_of(loop, [&](BlockId block) {
    return std::ranges::any_of(function[block].body, [&](ValueId id) {
      return pauses(function[id]) || (function[id].op == Op::Call && callees.pausing[function[id].callee()]);
    });
  });
  const auto looks = [&](const Instruction& each) {
    const Effect effect = each.effect();
    if (is_paused) return effect == Effect::Read || effect == Effect::Write;
    return observes(each) || (each.op == Op::Call && callees.observing[each.callee()]);
  };
  std::unordered_set<ValueId> seen;
  const auto is_seen = [&](ValueId value) { return seen.contains(value); };
  for (std::size_t before = SIZE_MAX; before != seen.size();) {
    before = seen.size();
    for (const BlockId block : loop) {
      for (const ValueId id : function[block].body) {
        const Instruction& instruction = function[id];
        if (instruction.op == Op::Sleep) return true;
        if (instruction.op == Op::Jump) {
          const ValueIds& parameters = function[function[block].targets.front()].parameters;
          for (std::size_t i = 0; i < parameters.size(); ++i) {
            if (is_seen(instruction.operands[i])) seen.insert(parameters[i]);
          }
        } else if (looks(instruction) || std::ranges::any_of(instruction.operands, is_seen)) {
          if (instruction.op == Op::Branch || instruction.op == Op::Switch) return true;
          seen.insert(id);
        }
      }
    }
  }
  return false;
}

void yield_on_edge(Function& function, BlockId from, BlockId header) {
  Builder b(function);
  b.span = function[function[from].body.back()].span;
  const bool jumps = function[function[from].body.back()].op == Op::Jump;
  const BlockId onward = jumps ? split_block(function, from, function[from].body.size() - 1) : header;
  b.move_to(jumps ? from : b.new_block());
  std::ranges::replace(function[from].targets, header, b.block());
  b.wait(Wait::Yield);
  b.jump(onward);
}

/// What decides which way a loop goes.
struct Tests {
  ValueIds loads;
  bool are_carried = false;  ///< Something from an earlier pass has a say, as a counter does.
};

Tests find_tests(const Function& function, const FlowGraph& graph, const analysis::Loop& loop) {
  std::unordered_map<ValueId, ValueIds> inputs;
  ValueIds pending;
  for (const BlockId block : loop.blocks) {
    const ValueIds& parameters = function[block].parameters;
    for (const BlockId from : graph.predecessors(block)) {
      for (std::size_t i = 0; i < parameters.size(); ++i)
        inputs[parameters[i]].push_back(function[function[from].body.back()].operands[i]);
    }
    for (const ValueId id : function[block].body) inputs[id] = function[id].operands;
    const Instruction& end = function[function[block].body.back()];
    if (end.op == Op::Branch || end.op == Op::Switch) pending.push_back(end.operands.front());
  }
  Tests tests;
  while (!pending.empty()) {
    const auto found = inputs.extract(pending.back());
    pending.pop_back();
    if (!found) continue;
    const Instruction& each = function[found.key()];
    if (each.op == Op::Load && function[function.base_of(each.operands.front())].op != Op::Local)
      tests.loads.push_back(found.key());
    tests.are_carried = tests.are_carried || std::ranges::count(function[loop.header].parameters, found.key()) > 0;
    std::ranges::copy(found.mapped(), std::back_inserter(pending));
  }
  return tests;
}

template <class Predicate>
bool holds_any(const Function& function, const analysis::Loop& loop, Predicate matches) {
  return std::ranges::any_of(loop.blocks, [&](BlockId block) {
    return std::ranges::any_of(function[block].body, [&](ValueId id) { return matches(function[id]); });
  });
}

/// Whether anything that the loop does may change what it tests.
bool may_end_itself(const Function& function, const analysis::Loop& loop, const Tests& tests) {
  return holds_any(function, loop, [&](const Instruction& each) {
    if (each.op != Op::Store) return each.effect() == Effect::Write && each.op != Op::Assigned && each.op != Op::Print;
    const ValueId written = function.base_of(each.operands.front());
    return function[written].op == Op::Local || std::ranges::any_of(tests.loads, [&](ValueId load) {
             return function.same_value(function.base_of(function[load].operands.front()), written);
           });
  });
}

void mark_polls_in(Function& function) {
  const FlowGraph graph(function);
  const analysis::Loops loops(function, graph);
  std::vector<const analysis::Loop*> unmarked;
  for (const analysis::Loop& loop : loops.all()) {
    const bool yields = holds_any(function, loop, [](const Instruction& each) { return each.waits_for(Wait::Yield); });
    const Tests tests = find_tests(function, graph, loop);
    const bool only_waits =
        !yields && !tests.are_carried && !tests.loads.empty() && !may_end_itself(function, loop, tests);
    if (only_waits) unmarked.push_back(&loop);
    const bool sleeps = holds_any(function, loop, [](const Instruction& each) { return each.op == Op::Sleep; });
    for (const ValueId load : tests.loads) {
      if (only_waits || sleeps || (yields && function[load].reads_afresh()))
        function[load].set_cache_hint(CacheHint::Poll);
    }
  }
  for (const analysis::Loop* const loop : unmarked) {
    for (const BlockId latch : loop->latches) yield_on_edge(function, latch, loop->header);
  }
}

}  // namespace

void mark_polls(Program& program) {
  for (const std::size_t index : callees_first(program)) mark_polls_in(program.functions[index]);
}

void mark_spin_loops(Program& program) {
  const Callees callees{functions_reaching(program, pauses), functions_reaching(program, observes)};
  for (const std::size_t index : callees_first(program)) {
    if (!callees.pausing[index] && !callees.observing[index]) continue;
    Function& function = program.functions[index];
    const FlowGraph graph(function);
    std::vector<std::pair<BlockId, BlockId>> edges;
    for (const BlockId header : graph.order()) {
      if (!may_spin(function, graph.loop_at(header), callees)) continue;
      for (const BlockId from : graph.predecessors(header)) {
        if (graph.is_back_edge(from, header)) edges.emplace_back(from, header);
      }
    }
    for (const auto& [from, header] : edges) yield_on_edge(function, from, header);
  }
}

}  // namespace kukri::passes
