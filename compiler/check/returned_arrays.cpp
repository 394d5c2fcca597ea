// A call that returns a local array gives the same memory each time that it runs, where Python's would make a new
// array. That cannot be told apart unless the earlier array is still in use, which is refused.
#include <ranges>

#include "compiler/check/checker.hpp"
#include "compiler/ir/graph.hpp"

namespace kukri::check {
namespace {

using ir::BlockId;
using ir::Op;
using ir::ValueId;
using Values = std::set<ValueId>;

/// The sources, and the addresses that may be computed from them. A call stands for its results.
Values derived_from(const ir::Function& function, Values found) {
  const auto is_found = [&](ValueId value) { return found.contains(value); };
  for (std::size_t before = 0; before != found.size();) {
    before = found.size();
    for (const ir::Block& block : function.blocks) {
      for (const ValueId id : block.body) {
        const ir::Instruction& each = function[id];
        if ((each.type == Repr::Ptr || each.op == Op::Call) && std::ranges::any_of(each.operands, is_found))
          found.insert(id);
        for (std::size_t i = 0; each.op == Op::Jump && i < each.operands.size(); ++i) {
          if (is_found(each.operands[i])) found.insert(function[block.targets.front()].parameters[i]);
        }
      }
    }
  }
  return found;
}

/// Finds out, by liveness, whether an address that one run of `source` gave is needed at or after its next run.
class Survival {
 public:
  Survival(const ir::Function& function, ValueId source)
      : function_(function),
        source_(source),
        addresses_(derived_from(function, {source})),
        live_(function.blocks.size()) {}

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

bool reaches(const ir::Function& function, Values sources, const Val& value) {
  const Values addresses = derived_from(function, std::move(sources));
  return std::ranges::any_of(value.parts, [&](ValueId part) { return addresses.contains(part); });
}

[[noreturn]] void refuse(Span where, std::string_view fault) {
  Diagnostic(Code::NeedsHeap, where, "{}, which would need a heap", fault)
      .help("make the arrays in the caller, and pass the function one to fill; or return a tuple")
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

void check_returned_arrays(Checker& c, const Val& result) {
  const ir::Function& function = c.b.function();
  if (function.is_builtin) return;
  Values own;
  ir::for_each_instruction(function, [&](ValueId id, const ir::Instruction& each) {
    const bool is_given = each.op == Op::Call && c.unit.giving_local_arrays.contains(each.callee());
    if (is_given || each.op == Op::Local) own.insert(id);
    const auto inlined = c.inlined_arrays.find(id);
    if (!is_given && inlined == c.inlined_arrays.end()) return;
    if (Survival(function, id).find(c.b.block(), result.parts))
      refuse(is_given ? each.span : inlined->second,
             "this call returns a local array while the one that it returned before is still in use");
  });
  if (own.empty() || !has_address(result) || !reaches(function, std::move(own), result)) return;
  if (c.instance.recursed) refuse(function.span, "a function that calls itself returns a local array");
  c.unit.giving_local_arrays.insert(c.instance.index);
}

}  // namespace kukri::check
