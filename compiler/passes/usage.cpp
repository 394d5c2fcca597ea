#include "compiler/passes/usage.hpp"

#include <algorithm>

#include "compiler/ir/edit.hpp"
#include "compiler/ir/graph.hpp"
#include "compiler/source/diagnostic.hpp"
#include "compiler/source/limits.hpp"
#include "compiler/values/foreign.hpp"

namespace kukri::passes {

using namespace ir;

namespace {

void place_globals(const Program& program, Usage& usage) {
  usage.shared_offsets.resize(program.globals.size());
  for (std::size_t i = 0; i < program.globals.size(); ++i) {
    const Global& global = program.globals[i];
    if (!usage.globals[i]) continue;
    if (global.space == Global::Space::Constant) usage.constant_bytes += global.size;
    if (global.space != Global::Space::Shared) continue;
    usage.shared_offsets[i] = (usage.shared_bytes + global.alignment - 1) / global.alignment * global.alignment;
    usage.shared_bytes = usage.shared_offsets[i] + global.size;
    if (usage.shared_bytes > limits::kStaticSharedBytes) {
      Diagnostic(Code::Limit, global.span, "this brings the kernel's shared arrays to {} bytes, past the limit of {}",
                 usage.shared_bytes, limits::kStaticSharedBytes)
          .help("for more, use cuda.shared.array(0, dtype) and give the bytes at launch")
          .raise();
    }
  }
}

}  // namespace

Usage usage_of(const Program& program) {
  Usage usage{.globals = std::vector<bool>(program.globals.size())};
  for (const std::size_t index : callees_first(program)) {
    const Function& function = program.functions[index];
    usage.fails = usage.fails || calls_itself(program, index);  // It may run out of stack.
    for_each_instruction(function, [&](ValueId, const Instruction& instruction) {
      for (const ValueId operand : instruction.operands) {
        if (function[operand].op == Op::Global) usage.globals[function[operand].global()] = true;
      }
      usage.fails = usage.fails || instruction.raises();
      usage.prints = usage.prints || instruction.op == Op::Print;
      usage.synchronises_grid = usage.synchronises_grid || instruction.waits_for(Wait::Grid) ||
                                (instruction.op == Op::Foreign && program.foreign[instruction.foreign()]->cooperative);
      if (instruction.op == Op::Local) usage.local_bytes += instruction.bytes();
      if (usage.local_bytes > limits::kLocalBytes) {
        Diagnostic(Code::Limit, instruction.span,
                   "this brings a thread's local arrays to {} bytes, past the limit of {}", usage.local_bytes,
                   limits::kLocalBytes)
            .raise();
      }
    });
  }
  place_globals(program, usage);
  return usage;
}

}  // namespace kukri::passes
