// A GPU survives a thread that runs out of stack; a process does not. So each recursive call counts its depth.
#include <algorithm>

#include "compiler/ir/builder.hpp"
#include "compiler/ir/edit.hpp"
#include "compiler/passes/passes.hpp"

namespace kukri::passes {

using namespace ir;

namespace {

/// What one recursion may take of a thread's stack.
constexpr std::int64_t kStackBytes = 1 << 20;

/// No more than this: every value spilled, and every local array.
std::int64_t frame_bytes(const Function& function) {
  std::int64_t bytes = 64;
  for_each_instruction(function, [&](ValueId, const Instruction& each) {
    bytes += each.op == Op::Local ? each.bytes() + each.alignment() : 8;
  });
  return bytes;
}

void count_depth(Program& program, std::size_t index) {
  Function& function = program.functions[index];
  const std::int64_t limit = std::max<std::int64_t>(kStackBytes / frame_bytes(function), 2);
  program.failure_sites.push_back(
      {"RecursionError",
       "'" + function.name + "' has called itself " + std::to_string(limit) + " deep, which is its limit",
       function.span.file->path(), function.span.line()});
  const BlockId body = split_block(function, BlockId{}, 0);
  Builder b(function);
  b.span = function.span;
  const ValueId depth = b.parameter(BlockId{}, Repr::I64);
  const ValueId deeper = b.op(Op::Add, {depth, b.i64(1)});
  const BlockId failing = b.new_block();
  b.end(Op::Branch, {b.op(Op::SLt, {b.i64(limit), depth})}, {failing, body});
  b.move_to(failing);
  b.end(Op::Fail, {}, {}, std::ssize(program.failure_sites) - 1);
  for (const std::size_t caller : callees_first(program)) {
    const ValueId given = caller == index ? deeper : Builder(program.functions[caller]).i64(0);
    for_each_instruction(program.functions[caller], [&](ValueId, Instruction& each) {
      if (each.calls(index)) each.operands.push_back(given);
    });
  }
}

}  // namespace

void limit_recursion(Program& program) {
  for (const std::size_t index : callees_first(program)) {
    if (index != program.entry && calls_itself(program, index)) count_depth(program, index);
  }
}

}  // namespace kukri::passes
