#include "compiler/check/float64_warning.hpp"

#include <algorithm>

#include "compiler/ir/graph.hpp"

namespace kukri::check {
namespace {

using ir::Instruction;
using ir::Op;
using ir::ValueId;

bool keeps_float64_in_memory(const ir::Function& function) {
  bool found = false;
  for_each_instruction(function, [&](ValueId, const Instruction& instruction) {
    const bool writes = instruction.op == Op::Store || instruction.op == Op::Atomic;
    const Repr moved = writes ? function[instruction.operands.back()].type : instruction.type;
    found = found || ((writes || instruction.op == Op::Load) && moved == Repr::F64);
  });
  return found;
}

class Search {
 public:
  Search(const ir::Program& program, const ir::Function& function)
      : program_(program), function_(function), graph_(function), users_(function.values.size()) {
    for (const ir::BlockId id : graph_.order()) {
      const ir::Block& block = function[id];
      for (const ValueId value : block.body) {
        const Instruction& user = function[value];
        for (std::size_t i = 0; i < user.operands.size(); ++i) {
          users_[index_of(user.operands[i])].push_back(user.op == Op::Jump ? function[block.targets[0]].parameters[i]
                                                                           : value);
        }
      }
    }
  }

  /// The first widening to float64 that leads to arithmetic in it.
  const Instruction* first_costly_widening() {
    visited_.resize(function_.values.size());
    for (const ir::BlockId block : graph_.order()) {
      for (const ValueId id : function_[block].body) {
        if (is_widening(id) && leads_to_work(id)) return &function_[id];
      }
    }
    return nullptr;
  }

 private:
  bool is_widening(ValueId id) const { return function_[id].op == Op::FloatCast && function_[id].type == Repr::F64; }

  bool fits_float32(ValueId id) const {
    const std::optional<std::uint64_t> bits = function_.constant(id);
    const double value = float_value(bits.value_or(0), Repr::F64);
    return bits ? static_cast<float>(value) == value : is_widening(id);
  }

  /// One operation on narrow values whose result is only narrowed again. LLVM does it in the narrow type.
  bool shrinks(ValueId id) const {
    return std::ranges::all_of(function_[id].operands, [&](ValueId operand) { return fits_float32(operand); }) &&
           std::ranges::all_of(users_[index_of(id)], [&](ValueId user) { return function_[user].op == Op::FloatCast; });
  }

  bool is_work(ValueId id) const {
    const Instruction& user = function_[id];
    if (user.op == Op::Call) return program_.functions[user.callee()].is_builtin;
    return user.op == Op::Library || (user.is(ir::kRounding) && !shrinks(id));
  }

  bool leads_to_work(ValueId widened) {
    for (ir::ValueIds pending{widened}; !pending.empty();) {
      const ValueId id = pending.back();
      pending.pop_back();
      for (const ValueId user : users_[index_of(id)]) {
        if (is_work(user)) return true;
        if (function_[user].type != Repr::F64 || visited_[index_of(user)]) continue;
        visited_[index_of(user)] = true;
        pending.push_back(user);
      }
    }
    return false;
  }

  const ir::Program& program_;
  const ir::Function& function_;
  ir::FlowGraph graph_;
  std::vector<ir::ValueIds> users_;  ///< Where a Jump passes a value, the parameter stands as its user.
  std::vector<bool> visited_;
};

}  // namespace

void warn_of_float64(builtins::Unit& unit) {
  const ir::Program& program = unit.program;
  std::vector<std::size_t> order = callees_first(program);
  std::ranges::reverse(order);
  const auto keeps = [&](std::size_t index) { return keeps_float64_in_memory(program.functions[index]); };
  if (unit.asks_for_float64 || std::ranges::any_of(order, keeps)) return;
  for (const std::size_t index : order) {
    const ir::Function& function = program.functions[index];
    const Instruction* const widening =
        function.is_builtin ? nullptr : Search(program, function).first_costly_widening();
    if (widening == nullptr) continue;
    const Repr narrow = function[widening->operands.front()].type;
    Diagnostic warning(Code::Float64, widening->span,
                       "{} is widened to float64 here, and the kernel computes in it though no array holds it",
                       narrow == Repr::BF16 ? "bfloat16" : fmt::format("float{}", bit_width(narrow)));
    warning.help(
        "most GPUs are far slower at float64: use literals=\"weak\", or wrap the other operand in float32(); "
        "to keep it, write float64()");
    warning.severity = Severity::Warning;
    unit.warnings.push_back(std::move(warning));
    return;
  }
}

}  // namespace kukri::check
