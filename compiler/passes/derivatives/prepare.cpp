#include "compiler/passes/derivatives/prepare.hpp"

#include <set>

#include "compiler/analysis/loops.hpp"
#include "compiler/ir/edit.hpp"
#include "compiler/passes/passes.hpp"
#include "compiler/source/diagnostic.hpp"
#include "compiler/source/limits.hpp"

namespace kukri::passes::derivatives {

using namespace ir;

namespace {

class Flattening {
 public:
  explicit Flattening(const Program& program)
      : chosen(program.functions.size()), program_(program), sizes_(program.functions.size()) {}

  /// With the chosen calls inlined.
  double size_of(const Function& function) {
    double size = 0;
    for_each_instruction(function, [&](ValueId, const Instruction& each) {
      if (each.op == Op::Call) visit(each.callee());
      size += each.op == Op::Call && chosen[each.callee()] ? sizes_[each.callee()] : 1;
      if (each.op == Op::Wait || (each.op == Op::Call && waiting_.contains(&program_.functions[each.callee()])))
        waiting_.insert(&function);
    });
    return size;
  }

  std::vector<bool> chosen;

 private:
  void visit(std::size_t number) {
    if (open_.contains(number)) recursive_.insert(number);
    if (!seen_.insert(number).second) return;
    const Function& function = program_.functions[number];
    open_.insert(number);
    sizes_[number] = size_of(function);
    open_.erase(number);
    const bool is_collective = function.is_builtin && waiting_.contains(&function);
    chosen[number] = !recursive_.contains(number) && !is_collective && !function.is_elementwise;
  }

  const Program& program_;
  std::vector<double> sizes_;
  std::set<std::size_t> seen_, open_, recursive_;
  std::set<const Function*> waiting_;
};

/// A branch to a block that only raises becomes a check, so that it is no way out of a loop.
void check_instead_of_branching(Function& function) {
  const FlowGraph graph(function);
  Builder b(function);
  const auto only_raises = [&](BlockId id) {
    const ValueIds& body = function[id].body;
    return graph.predecessors(id).size() == 1 && function[body.back()].op == Op::Fail &&
           std::all_of(body.begin(), body.end() - 1, [&](ValueId each) { return is_pure(function, function[each]); });
  };
  for (const BlockId id : graph.order()) {
    const std::vector<BlockId> targets = function[id].targets;
    if (targets.size() != 2 || function[function[id].body.back()].op != Op::Branch) continue;
    const auto raising = std::ranges::find_if(targets, only_raises);
    if (raising == targets.end()) continue;
    const ValueId condition = function[function[id].body.back()].operands.front();
    const ValueIds moved = function[*raising].body;
    Instruction failure = function[moved.back()];
    function[id].body.pop_back();
    function[id].body.insert(function[id].body.end(), moved.begin(), moved.end() - 1);
    b.move_to(id);
    b.span = failure.span;
    const bool raises_if = raising == targets.begin();
    failure.operands.insert(failure.operands.begin(), raises_if ? b.negation(condition) : condition);
    b.emit(Op::Check, Repr::Void, failure.operands, failure.imm);
    b.jump(targets[raises_if ? 1 : 0]);
  }
}

/// Leads these edges to a new block, which passes its parameters on to their target.
void funnel(Function& function, const std::vector<BlockId>& sources, BlockId target) {
  Builder b(function);
  b.span = function[function[sources.front()].body.back()].span;
  const BlockId between = b.new_block();
  ValueIds given;
  for (const ValueId parameter : function[target].parameters)
    given.push_back(b.parameter(between, b.type_of(parameter)));
  b.move_to(between);
  b.jump(target, given);
  for (const BlockId source : sources) *std::ranges::find(function[source].targets, target) = between;
}

void split_edges(Function& function) {
  std::vector<int> entries(function.blocks.size());
  for (const Block& block : function.blocks) {
    for (const BlockId target : block.targets) ++entries[index_of(target)];
  }
  for (std::size_t i = 0; i < entries.size(); ++i) {
    const std::vector<BlockId> targets = function.blocks[i].targets;
    for (const BlockId target : targets) {
      if (targets.size() > 1 && entries[index_of(target)] > 1) funnel(function, {static_cast<BlockId>(i)}, target);
    }
  }
}

void unshare_returns(Function& function) {
  for (Block& block : function.blocks) {
    if (block.targets.size() != 1) continue;
    const Block& next = function[block.targets.front()];
    if (next.body.size() != 1 || function[next.body.front()].op != Op::Return) continue;
    Instruction& end = function[block.body.back()];
    ValueIds results = function[next.body.front()].operands;
    for (ValueId& each : results) {
      const auto parameter = std::ranges::find(next.parameters, each);
      if (parameter != next.parameters.end()) each = end.operands[parameter - next.parameters.begin()];
    }
    end = {.op = Op::Return, .operands = std::move(results), .span = end.span};
    block.targets.clear();
  }
}

}  // namespace

void flatten_calls(const Program& program, Function& function) {
  Flattening flattening(program);
  if (flattening.size_of(function) > limits::kDifferentiatedInstructions) {
    Diagnostic(Code::Limit, function.span,
               "with its calls inlined, this is past the limit of {} instructions to differentiate",
               limits::kDifferentiatedInstructions)
        .help("give a part of it a rule with custom_vjp, or split the kernel")
        .raise();
  }
  function = with_calls_inlined(program, flattening.chosen, std::move(function));
  forget_variables(function);
  simplify(function);
}

void straighten(Function& function) {
  check_instead_of_branching(function);
  simplify(function);
  split_edges(function);
  unshare_returns(function);
  const FlowGraph graph(function);
  const analysis::Loops loops(function, graph);
  for (const analysis::Loop& loop : loops.all()) {
    std::vector<BlockId> entries = graph.predecessors(loop.header);
    std::erase_if(entries, [&](BlockId from) { return loop.holds(from); });
    if (entries.size() > 1) funnel(function, entries, loop.header);
    if (loop.latches.size() > 1) funnel(function, loop.latches, loop.header);
  }
}

}  // namespace kukri::passes::derivatives
