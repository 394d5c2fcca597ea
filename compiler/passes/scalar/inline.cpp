// Inlines from the callers down, out of the callees' original bodies, so that a long chain of calls is copied once.
#include <algorithm>
#include <ranges>
#include <set>
#include <unordered_map>

#include "compiler/analysis/writes.hpp"
#include "compiler/ir/builder.hpp"
#include "compiler/ir/edit.hpp"
#include "compiler/ir/graph.hpp"
#include "compiler/passes/passes.hpp"
#include "compiler/source/diagnostic.hpp"
#include "compiler/source/limits.hpp"

namespace kukri::passes {

using namespace ir;

namespace {

constexpr std::int64_t kSmallFunction = 120;
/// For all the copies of one function.
constexpr std::int64_t kMostCopiedToShare = 20'000;

/// For each function, whether it writes memory that other threads may reach, uses shared memory, or watches memory.
/// Such accesses are put in order only where they can be seen together.
std::vector<bool> find_sharing(const Program& program, const std::vector<std::size_t>& order) {
  const analysis::WrittenParameters written = analysis::written_parameters(program);
  std::vector<bool> shares =
      functions_reaching(program, [](const Instruction& each) { return each.reads_afresh() || each.op == Op::Sleep; });
  // The parameters that are given anything but a local array.
  std::vector<std::set<ValueId>> outer(program.functions.size());
  const ValueIds& arguments = program.functions[program.entry].parameters();
  outer[program.entry] = {arguments.begin(), arguments.end()};
  for (const std::size_t index : std::views::reverse(order)) {
    const Function& function = program.functions[index];
    const std::set<ValueId> parameters(function.parameters().begin(), function.parameters().end());
    for_each_instruction(function, [&](ValueId, const Instruction& each) {
      for (std::size_t i = 0; i < each.operands.size(); ++i) {
        if (function[each.operands[i]].type != Repr::Ptr) continue;
        const ValueId base = function.base_of(each.operands[i]);
        if (function[base].op == Op::Local || (parameters.contains(base) && !outer[index].contains(base))) continue;
        if (each.op == Op::Call) outer[each.callee()].insert(program.functions[each.callee()].parameters()[i]);
        const bool is_shared = function[base].op == Op::Global &&
                               program.globals[function[base].global()].space <= Global::Space::DynamicShared;
        const bool writes = analysis::writes_through(each, i, written);
        if (is_shared || writes) shares[index] = true;
      }
    });
  }
  for (const std::size_t index : order) {
    for_each_instruction(program.functions[index], [&](ValueId, const Instruction& each) {
      if (each.op == Op::Call && shares[each.callee()]) shares[index] = true;
    });
  }
  return shares;
}

/// Its size with the chosen functions inlined, whose sizes are known. `apart` is that of all else so far.
std::int64_t size_within_limit(const Function& function, const std::vector<bool>& chosen,
                               const std::vector<std::int64_t>& sizes, std::int64_t apart) {
  std::int64_t size = 0;
  for_each_instruction(function, [&](ValueId, const Instruction& instruction) {
    size += instruction.op == Op::Call && chosen[instruction.callee()] ? sizes[instruction.callee()] : 1;
  });
  if (apart + size <= limits::kInlinedInstructions) return size;
  Diagnostic(Code::Limit, function.span, "with its calls inlined, '{}' is past the limit of {} instructions",
             function.name, limits::kInlinedInstructions)
      .raise();
}

/// For each function, whether its calls are inlined.
std::vector<bool> choose(const Program& program) {
  const std::vector<std::size_t> order = callees_first(program);
  const std::vector<bool> waits =
      functions_reaching(program, [](const Instruction& each) { return each.op == Op::Wait || each.is(kBlockWide); });
  const std::vector<bool> allocates =
      functions_reaching(program, [](const Instruction& each) { return each.op == Op::Local; });
  const std::vector<bool> shares = find_sharing(program, order);
  std::vector<int> calls(program.functions.size());
  for (const std::size_t index : order) {
    for_each_instruction(program.functions[index], [&](ValueId, const Instruction& instruction) {
      if (instruction.op == Op::Call) ++calls[instruction.callee()];
    });
  }
  std::vector<bool> chosen(program.functions.size());
  std::vector<std::int64_t> sizes(program.functions.size());
  std::int64_t apart = 0;  // The size of the functions so far that are not inlined.
  for (const std::size_t index : order) {
    const Function& function = program.functions[index];
    sizes[index] = size_within_limit(function, chosen, sizes, apart);
    const bool gives_out_local = allocates[index] && std::ranges::count(function.results, Repr::Ptr) > 0;
    const bool must = waits[index] || gives_out_local || function.force_inline;
    const bool is_cheap = calls[index] == 1 || sizes[index] <= kSmallFunction;
    const bool pays = function.variables.empty() &&
                      (is_cheap || (shares[index] && sizes[index] * calls[index] <= kMostCopiedToShare));
    chosen[index] = !calls_itself(program, index) && !function.is_elementwise && (must || pays);
    if (!chosen[index]) apart += sizes[index];
  }
  return chosen;
}

class Inliner {
 public:
  Inliner(const Program& program, const std::vector<bool>& chosen, Function function)
      : program_(program), chosen_(chosen), function_(std::move(function)) {}

  Function run() {
    for (std::size_t block = 0; block < function_.blocks.size(); ++block) {
      // From the end, so that each split moves only what lies between two calls.
      for (std::size_t at = function_.blocks[block].body.size(); at-- > 0;) {
        const Instruction& instruction = function_[function_.blocks[block].body[at]];
        if (instruction.op == Op::Call && chosen_[instruction.callee()]) expand(static_cast<BlockId>(block), at);
      }
    }
    Replacements replacements;
    for (Block& block : function_.blocks) {
      std::erase_if(block.body, [&](ValueId id) {
        const auto call =
            function_[id].op == Op::Result ? continuations_.find(function_[id].operands.front()) : continuations_.end();
        if (call != continuations_.end())
          replacements.add(id, function_[call->second].parameters[function_[id].position()]);
        return call != continuations_.end();
      });
    }
    replacements.apply_to(function_);
    return std::move(function_);
  }

 private:
  void expand(BlockId block, std::size_t position) {
    const ValueId id = function_[block].body[position];
    const Instruction call = function_[id];
    const Function& callee = program_.functions[call.callee()];
    Builder b(function_);
    b.span = call.span;
    const BlockId after = continuations_[id] = split_block(function_, block, position + 1);
    for (const Repr result : callee.results) b.parameter(after, result);
    const BlockId entry = copy_body(callee, after, call.span);
    function_[block].body.pop_back();
    b.move_to(block);
    b.jump(entry, call.operands);
  }

  /// Returns the copy's entry. Its returns jump to `after`.
  BlockId copy_body(const Function& callee, BlockId after, Span call) {
    const std::size_t first_block = function_.blocks.size();
    std::vector<std::optional<ValueId>> copies(callee.values.size());
    const auto copy_of = [&](ValueId id) {
      std::optional<ValueId>& copy = copies[index_of(id)];
      if (!copy) copy = function_.add(callee[id]);
      return *copy;
    };
    for (Block block : callee.blocks) {
      std::ranges::transform(block.parameters, block.parameters.begin(), copy_of);
      for (ValueId& id : block.body) {
        ValueIds operands = callee[id].operands;
        std::ranges::transform(operands, operands.begin(), copy_of);
        id = copy_of(id);
        function_[id].operands = std::move(operands);
        if (callee.is_builtin) function_[id].span = call;
      }
      for (BlockId& target : block.targets) target = static_cast<BlockId>(first_block + index_of(target));
      if (Instruction& end = function_[block.body.back()]; end.op == Op::Return) {
        end.op = Op::Jump;
        block.targets = {after};
      }
      function_.blocks.push_back(std::move(block));
    }
    return static_cast<BlockId>(first_block);
  }

  const Program& program_;
  const std::vector<bool>& chosen_;
  Function function_;
  std::unordered_map<ValueId, BlockId> continuations_;
};

}  // namespace

Function with_calls_inlined(const Program& program, const std::vector<bool>& chosen, Function function) {
  return Inliner(program, chosen, std::move(function)).run();
}

bool ask_to_inline_all(Program& program) {
  constexpr double kLargestKernel = 4000;
  const std::vector<std::size_t> order = callees_first(program);
  std::vector<double> sizes(program.functions.size());
  for (const std::size_t index : order) {
    if (!program.functions[index].variables.empty() || calls_itself(program, index)) return false;
    for_each_instruction(program.functions[index], [&](ValueId, const Instruction& each) {
      sizes[index] += each.op == Op::Call ? sizes[each.callee()] : 1;
    });
  }
  if (order.size() == 1 || sizes[program.entry] > kLargestKernel) return false;
  for (const std::size_t index : order) program.functions[index].force_inline = true;
  return true;
}

void join_operators(Program& program) {
  std::vector<bool> chosen(program.functions.size());
  std::vector<std::int64_t> sizes(program.functions.size());
  std::int64_t total = 0;
  for (const std::size_t index : callees_first(program)) {
    Function& function = program.functions[index];
    if (function.is_builtin) continue;
    const bool is_straight = function.blocks.size() == 1 && index != program.entry;
    bool has_calls = false;
    for_each_instruction(function, [&](ValueId, const Instruction& each) {
      has_calls = has_calls || (each.op == Op::Call && chosen[each.callee()]);
    });
    sizes[index] = size_within_limit(function, chosen, sizes, total);
    if (has_calls) {
      total += sizes[index];
      function = Inliner(program, chosen, function).run();
      simplify(function);
    }
    chosen[index] = function.fusion == Fusion::WithCallers && is_straight && !calls_itself(program, index);
    if (chosen[index]) forget_variables(function);
  }
}

void inline_calls(Program& program) {
  const std::vector<bool> chosen = choose(program);
  for (std::size_t index = 0; index < chosen.size(); ++index) {
    if (chosen[index] && index != program.entry) forget_variables(program.functions[index]);
  }
  for (const std::size_t index : callees_first(program)) {
    if (index == program.entry || !chosen[index])
      program.functions[index] = Inliner(program, chosen, program.functions[index]).run();
  }
}

}  // namespace kukri::passes
