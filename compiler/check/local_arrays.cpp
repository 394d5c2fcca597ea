// A local array, and a call that returns one, give the same memory each time that they run, where Python would make a
// new array. That cannot be told apart unless the earlier array is still in use, which is refused.
#include <ranges>

#include "compiler/check/checker.hpp"
#include "compiler/ir/graph.hpp"

namespace kukri::check {
namespace {

using ir::BlockId;
using ir::Op;
using ir::ValueId;
using Values = std::set<ValueId>;

/// Follows addresses through a function, and through those that it calls.
class AddressFlow {
 public:
  explicit AddressFlow(const ir::Program& program) : program_(program) {}

  /// The sources, and the addresses that may be computed from them. A call stands for its results.
  Values derived_from(const ir::Function& function, Values found) {
    Values holders;  // Memory in which such an address is stored, as for a long tuple's run-time index.
    const auto is_found = [&](ValueId value) { return found.contains(value); };
    const auto is_derived = [&](const ir::Instruction& each) {
      if (each.op == Op::Load) return holders.contains(function.base_of(each.operands.front()));
      if (std::ranges::any_of(each.operands, is_found)) return true;
      if (each.op != Op::Result) return false;
      const ir::Instruction& call = function[each.operands.front()];
      for (std::size_t i = 0; call.op == Op::Call && i < call.operands.size(); ++i) {
        if (is_found(call.operands[i]) && may_return(call.callee(), i, each.position())) return true;
      }
      return false;
    };
    for (std::size_t before = 0; before != found.size() + holders.size();) {
      before = found.size() + holders.size();
      for (const ir::Block& block : function.blocks) {
        for (const ValueId id : block.body) {
          const ir::Instruction& each = function[id];
          if (each.type == Repr::Ptr && is_derived(each)) found.insert(id);
          if (each.op == Op::Store && is_found(each.operands[1])) holders.insert(function.base_of(each.operands[0]));
          for (std::size_t i = 0; each.op == Op::Jump && i < each.operands.size(); ++i) {
            if (is_found(each.operands[i])) found.insert(function[block.targets.front()].parameters[i]);
          }
        }
      }
    }
    return found;
  }

 private:
  /// Whether a function's result may be an address that comes from this parameter.
  bool may_return(std::size_t callee, std::size_t parameter, std::size_t result) {
    const ir::Function& function = program_.functions[callee];
    if (function.results.empty()) return true;  // It is still being checked, and has called itself.
    const auto [entry, added] = returned_.try_emplace({callee, parameter}, function.results.size(), true);
    if (added) {
      const Values addresses = derived_from(function, {function.parameters()[parameter]});
      std::vector<bool> returned(function.results.size());
      ir::for_each_instruction(function, [&](ValueId, const ir::Instruction& each) {
        for (std::size_t i = 0; each.op == Op::Return && i < returned.size(); ++i)
          returned[i] = returned[i] || addresses.contains(each.operands[i]);
      });
      entry->second = std::move(returned);
    }
    return entry->second[result];
  }

  const ir::Program& program_;
  std::map<std::pair<std::size_t, std::size_t>, std::vector<bool>> returned_;
};

/// Finds out, by liveness, whether an address that one run of `source` gave is needed at or after its next run.
class Survival {
 public:
  Survival(const ir::Function& function, ValueId source, Values addresses)
      : function_(function), source_(source), addresses_(std::move(addresses)), live_(function.blocks.size()) {}

  /// `results` are used at the end of the block `last`, which has no terminator yet.
  bool find(BlockId last, const ir::ValueIds& results) {
    for (bool changed = true; changed && !survives_;) {
      changed = false;
      for (std::size_t i = function_.blocks.size(); i-- > 0;) {
        Values live = needed_after(function_.blocks[i]);
        if (i == ir::index_of(last)) add_addresses(live, results);
        step_back(function_.blocks[i], live);
        changed = changed || live != live_[i];
        live_[i] = std::move(live);
      }
    }
    return survives_;
  }

 private:
  void add_addresses(Values& live, const ir::ValueIds& used) const {
    for (const ValueId value : used) {
      if (addresses_.contains(value)) live.insert(value);
    }
  }

  /// A jump needs an argument only if the target needs that parameter.
  Values needed_after(const ir::Block& block) const {
    Values live;
    for (const BlockId target : block.targets) {
      const ir::ValueIds& parameters = function_[target].parameters;
      for (const ValueId value : live_[ir::index_of(target)]) {
        const auto parameter = std::ranges::find(parameters, value);
        const bool is_passed = parameter != parameters.end();
        add_addresses(live,
                      {is_passed ? function_[block.body.back()].operands[parameter - parameters.begin()] : value});
      }
    }
    return live;
  }

  void step_back(const ir::Block& block, Values& live) {
    for (const ValueId id : std::views::reverse(block.body)) {
      const ir::Instruction& each = function_[id];
      live.erase(id);
      if (each.op != Op::Jump && each.op != Op::Assigned) add_addresses(live, each.operands);
      survives_ = survives_ || (id == source_ && !live.empty());
    }
  }

  const ir::Function& function_;
  ValueId source_;
  Values addresses_;
  std::vector<Values> live_;  // At the start of each block, its parameters included.
  bool survives_ = false;
};

bool has_address(const Val& value) { return std::ranges::count(value.type.parts(), Repr::Ptr) > 0; }

Values those_in_loops(const ir::Function& function, const Values& instructions) {
  const ir::FlowGraph graph(function);
  std::set<BlockId> blocks;
  for (const BlockId header : graph.order()) {
    if (!blocks.contains(header)) std::ranges::copy(graph.loop_at(header), std::inserter(blocks, blocks.end()));
  }
  Values found;
  for (const BlockId block : blocks) {
    std::ranges::copy_if(function[block].body, std::inserter(found, found.end()),
                         [&](ValueId id) { return instructions.contains(id); });
  }
  return found;
}

[[noreturn]] void refuse(Span where, std::string_view fault) {
  Diagnostic(Code::NeedsHeap, where, "{}, which would need a heap", fault)
      .help("make the arrays in the caller, and pass the function one to fill; or return a tuple")
      .raise();
}

[[noreturn]] void refuse_reuse(const Checker& c, ValueId source) {
  const ir::Instruction& maker = c.b.function()[source];
  const auto inlined = c.inlined_arrays.find(source);
  if (maker.op == Op::Call || inlined != c.inlined_arrays.end()) {
    refuse(maker.op == Op::Call ? maker.span : inlined->second,
           "this call returns a local array while the one that it returned before is still in use");
  }
  Diagnostic(
      Code::NeedsHeap, maker.span,
      "this is made anew while the one from an earlier pass of the loop is still in use, which would need a heap")
      .help("make two before the loop and swap them, as in 'old, new = new, old', or copy with 'old[:] = new'")
      .raise();
}

}  // namespace

void note_inlined_result(Checker& c, const Val& result, std::size_t first_value, Span call) {
  if (!has_address(result)) return;
  const ir::Function& function = c.b.function();
  for (std::size_t i = first_value; i < function.values.size(); ++i) {
    if (function.values[i].op == Op::Local) c.inlined_arrays[static_cast<ValueId>(i)] = call;
  }
}

void check_local_arrays(Checker& c, const Val& result) {
  const ir::Function& function = c.b.function();
  if (function.is_builtin) return;
  Values own;
  ir::for_each_instruction(function, [&](ValueId id, const ir::Instruction& each) {
    if (each.op == Op::Local || (each.op == Op::Call && c.unit.giving_local_arrays.contains(each.callee())))
      own.insert(id);
  });
  if (own.empty()) return;
  AddressFlow flow(c.unit.program);
  for (const ValueId source : those_in_loops(function, own)) {
    if (Survival(function, source, flow.derived_from(function, {source})).find(c.b.block(), result.parts))
      refuse_reuse(c, source);
  }
  if (!has_address(result)) return;
  const Values addresses = flow.derived_from(function, std::move(own));
  if (std::ranges::none_of(result.parts, [&](ValueId part) { return addresses.contains(part); })) return;
  if (c.instance.recursed) refuse(function.span, "a function that calls itself returns a local array");
  c.unit.giving_local_arrays.insert(c.instance.index);
}

}  // namespace kukri::check
