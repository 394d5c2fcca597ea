// Functions that call each other become one that calls itself, with a first parameter that says which it is to be. It
// has the parameters and the results of them all. No later pass then meets a cycle of calls longer than one.
#include <algorithm>
#include <ranges>

#include "compiler/ir/edit.hpp"
#include "compiler/ir/graph.hpp"
#include "compiler/passes/passes.hpp"

namespace kukri::passes {

using namespace ir;

namespace {

using Cycle = std::vector<std::size_t>;

/// The strongly connected components of more than one function, by Kosaraju's method.
std::vector<Cycle> find_cycles(const Program& program) {
  const std::vector<std::size_t> order = callees_first(program);
  std::vector<std::vector<std::size_t>> callers(program.functions.size());
  for (const std::size_t index : order) {
    for_each_instruction(program.functions[index], [&](ValueId, const Instruction& each) {
      if (each.op == Op::Call) callers[each.callee()].push_back(index);
    });
  }
  std::vector<bool> placed(program.functions.size());
  std::vector<Cycle> cycles;
  for (const std::size_t root : std::views::reverse(order)) {
    if (placed[root]) continue;
    placed[root] = true;
    Cycle members = {root};
    for (std::size_t i = 0; i < members.size(); ++i) {
      for (const std::size_t caller : callers[members[i]]) {
        if (!placed[caller]) members.push_back(caller);
        placed[caller] = true;
      }
    }
    if (members.size() > 1) cycles.push_back(std::move(members));
  }
  return cycles;
}

class Merger {
 public:
  Merger(Program& program, Cycle cycle)
      : program_(program), cycle_(std::move(cycle)), number_(program.functions.size()) {
    for (const std::size_t index : cycle_) {
      const Function& function = program.functions[index];
      first_parameters_.push_back(parameters_.size());
      first_results_.push_back(results_.size());
      for (const ValueId parameter : function.parameters()) parameters_.push_back(function[parameter].type);
      results_.insert(results_.end(), function.results.begin(), function.results.end());
    }
  }

  void run() {
    const Function& head = program_.functions[cycle_.front()];
    Function merged{.name = head.name, .span = head.span, .results = results_};
    Builder b(merged);
    b.span = head.span;
    b.new_block();
    ValueIds all;
    for (const Repr type : parameters_) all.push_back(b.parameter(BlockId{}, type));
    std::vector<BlockId> starts;
    for (std::size_t member = 0; member < cycle_.size(); ++member) {
      const Function& function = program_.functions[cycle_[member]];
      const auto first = all.begin() + static_cast<std::ptrdiff_t>(first_parameters_[member]);
      const BlockId entry = copy_body(merged, function, member);
      b.move_to(starts.emplace_back(b.new_block()));
      b.jump(entry, {first, first + std::ssize(function.parameters())});
    }
    b.move_to(BlockId{});
    for (std::int64_t member = 0; member + 1 < std::ssize(cycle_); ++member) merged[BlockId{}].cases.push_back(member);
    b.end(Op::Switch, {all.front()}, starts);
    redirect_calls(merged);
    for (const std::size_t index : cycle_) forward(index);
    program_.functions.push_back(std::move(merged));
  }

 private:
  /// The values from `first` on, among zeros of these types.
  static ValueIds padded(Function& function, const std::vector<Repr>& types, std::size_t first,
                         const ValueIds& values) {
    ValueIds all;
    for (const Repr type : types) all.push_back(Builder(function).constant(type, 0));
    std::ranges::copy(values, all.begin() + static_cast<std::ptrdiff_t>(first));
    return all;
  }

  BlockId copy_body(Function& merged, Function function, std::size_t member) const {
    forget_variables(function);
    const std::size_t first_value = merged.values.size();
    const std::size_t first_block = merged.blocks.size();
    const auto moved = [&](ValueId id) { return static_cast<ValueId>(first_value + index_of(id)); };
    for (Instruction& each : function.values) {
      std::ranges::transform(each.operands, each.operands.begin(), moved);
      merged.values.push_back(std::move(each));
    }
    for (Block& block : function.blocks) {
      for (ValueIds* const ids : {&block.parameters, &block.body}) std::ranges::transform(*ids, ids->begin(), moved);
      for (BlockId& target : block.targets) target = static_cast<BlockId>(first_block + index_of(target));
      if (const ValueId end = block.body.back(); merged[end].op == Op::Return) {
        ValueIds results = padded(merged, results_, first_results_[member], ValueIds(merged[end].operands));
        merged[end].operands = std::move(results);
      }
      merged.blocks.push_back(std::move(block));
    }
    return static_cast<BlockId>(first_block);
  }

  void redirect_calls(Function& function) const {
    std::map<ValueId, std::size_t> members;
    for_each_instruction(function, [&](ValueId id, const Instruction& each) {
      const auto found = each.op == Op::Call ? std::ranges::find(cycle_, each.callee()) : cycle_.end();
      if (found != cycle_.end()) members[id] = found - cycle_.begin();
    });
    for (const auto [id, member] : members) {
      ValueIds arguments = padded(function, parameters_, first_parameters_[member], ValueIds(function[id].operands));
      arguments.front() = Builder(function).i32(static_cast<std::int64_t>(member));
      function[id].operands = std::move(arguments);
      function[id].imm = static_cast<std::int64_t>(number_);
    }
    for_each_instruction(function, [&](ValueId, Instruction& each) {
      const auto call = each.op == Op::Result ? members.find(each.operands.front()) : members.end();
      if (call != members.end()) each.imm += static_cast<std::int64_t>(first_results_[call->second]);
    });
  }

  /// For the callers outside the cycle.
  void forward(std::size_t index) const {
    Function stub = entry_like(program_.functions[index]);
    stub.results = program_.functions[index].results;
    stub.variables.clear();
    Builder b(stub);
    b.span = stub.span;
    const ValueId call = b.emit(Op::Call, Repr::Void, stub.parameters(), static_cast<std::int64_t>(index));
    ValueIds results;
    for (const Repr type : stub.results) results.push_back(b.emit(Op::Result, type, {call}, std::ssize(results)));
    b.end(Op::Return, results);
    redirect_calls(stub);
    program_.functions[index] = std::move(stub);
  }

  Program& program_;
  Cycle cycle_;
  std::size_t number_;
  std::vector<Repr> parameters_ = {Repr::I32}, results_;
  std::vector<std::size_t> first_parameters_, first_results_;
};

}  // namespace

void merge_recursions(Program& program) {
  for (Cycle& cycle : find_cycles(program)) Merger(program, std::move(cycle)).run();
}

}  // namespace kukri::passes
