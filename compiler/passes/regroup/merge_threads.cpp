// A thread that moves 4 bytes cannot keep a GPU's memory busy. In a streaming kernel, one thread does the work of
// its neighbours too, an instruction at a time, so that their accesses stand together and become one of 16 bytes.
#include <unordered_map>

#include "compiler/analysis/slopes.hpp"
#include "compiler/ir/builder.hpp"
#include "compiler/ir/edit.hpp"
#include "compiler/passes/passes.hpp"

namespace kukri::passes {

using namespace ir;
using analysis::Slopes;

namespace {

constexpr std::int64_t kVectorBytes = 16;
constexpr std::int64_t kMostMerged = 8;
constexpr std::int64_t kFewestThreadsInBlock = 64;
/// Fewer than this would leave a large GPU's multiprocessors short of threads.
constexpr std::int64_t kFewestThreads = 1 << 18;
constexpr std::size_t kMostInstructions = 200;

bool is_thread_x(const Instruction& each) { return each.asks(Special::Thread, 0); }

/// Whether its threads only compute, load, store and raise, so that nothing can tell how they are grouped.
bool threads_are_alone(const Function& function) {
  bool alone = true;
  for_each_instruction(function, [&](ValueId, const Instruction& each) {
    const bool is_plain_access = (each.op == Op::Load || each.op == Op::Store) && !each.has_cache_hint();
    const bool is_control = each.effect() == Effect::End || each.op == Op::Check;
    const bool sees_grouping = each.asks(Special::Lane) || each.asks(Special::DynamicSharedBytes);
    alone = alone && (is_plain_access || is_control || is_pure(function, each)) && !sees_grouping;
  });
  return alone;
}

/// Whether a function of one block can be run again from its start wherever it would raise.
bool raises_before_it_stores(const Function& function) {
  bool has_stored = false;
  for (const ValueId id : function.blocks.front().body) {
    if (function[id].op == Op::Fail || (function[id].op == Op::Check && has_stored)) return false;
    has_stored = has_stored || function[id].op == Op::Store;
  }
  return true;
}

bool has_checks(const Function& function) {
  return std::ranges::any_of(function.blocks.front().body, [&](ValueId id) { return function[id].op == Op::Check; });
}

/// How many threads to merge: enough for the widest store to fill a vector. Stores that are not neighbours give 1.
std::int64_t choose_count(const Function& function, const Slopes& slopes, const rt::Facts& facts, Target target) {
  std::int64_t count = kMostMerged;
  for (const ValueId id : function.blocks.front().body) {
    if (function[id].op != Op::Store) continue;
    const std::int64_t bytes = slopes.step(function[id].operands.front()).value_or(0);
    count = std::min(count, bytes > 0 && kVectorBytes % bytes == 0 ? kVectorBytes / bytes : 1);
  }
  const rt::Extents block = facts.block.value_or(rt::Extents());
  const rt::Extents grid = facts.grid.value_or(rt::Extents());
  const std::int64_t in_block = block[0] * block[1] * block[2];
  const double threads = static_cast<double>(in_block * grid[0]) * static_cast<double>(grid[1] * grid[2]);
  // The CPU merges threads only to test this pass, and so whenever it can.
  const auto leaves_too_few = [&] {
    return target == Target::Cuda &&
           (in_block / count < kFewestThreadsInBlock || threads < static_cast<double>(kFewestThreads * count));
  };
  while (count > 1 && (block[0] % count != 0 || leaves_too_few())) count /= 2;
  return count;
}

ValueId thread_x(Builder& b, std::int64_t count, ValueId which) {
  return b.op(Op::Add, {b.op(Op::Mul, {b.special(Special::Thread), b.i32(count)}, kProvedNoWrap), which},
              kProvedNoWrap);
}

/// Emits a function of one block `count` times over, instruction by instruction. If a check fails for any of the
/// threads, they all start again at `in_turn`.
void emit_interleaved(Builder& b, const Function& function, const Slopes& slopes, std::int64_t count, BlockId in_turn) {
  std::vector<std::unordered_map<ValueId, ValueId>> copies(count);
  for (auto& copy : copies) {
    for (std::size_t i = 0; i < function.parameters().size(); ++i)
      copy[function.parameters()[i]] = b.function().parameters()[i];
  }
  for (const ValueId id : std::span(function.blocks.front().body).first(function.blocks.front().body.size() - 1)) {
    const Instruction& each = function[id];
    const std::optional<std::int64_t> slope = slopes.step(id);
    b.span = each.span;
    ValueId all_pass = b.boolean(true);
    for (std::int64_t which = 0; which < count; ++which) {
      ValueIds operands;
      for (const ValueId operand : each.operands)
        operands.push_back(function[operand].is(kLiteral) ? b.function().add(function[operand])
                                                          : copies[which].at(operand));
      if (is_thread_x(each)) {
        copies[which][id] = thread_x(b, count, b.i32(which));
      } else if (each.op == Op::Check) {
        all_pass = b.op(Op::And, {all_pass, operands.front()});
      } else if (which > 0 && each.type == Repr::Ptr && slope) {
        copies[which][id] = b.offset(copies[0].at(id), b.i64(which * *slope));
      } else {
        copies[which][id] = b.emit_like(each, std::move(operands));
      }
    }
    if (each.op != Op::Check) continue;
    const BlockId onward = b.new_block();
    b.end(Op::Branch, {all_pass}, {onward, in_turn});
    b.move_to(onward);
  }
  b.end(Op::Return, {});
}

/// Calls the kernel as it was for each of the merged threads in turn, with its x as a last argument.
void emit_in_turn(Builder& b, Program& program, std::int64_t count) {
  Function& kernel = program.functions[program.entry];
  kernel.thread_index = {kernel.parameters().size()};
  const ValueId x = Builder(kernel).parameter(BlockId{}, Repr::I32);
  for_each_instruction(kernel, [&](ValueId, Instruction& each) {
    if (is_thread_x(each)) each = {.op = Op::Or, .type = Repr::I32, .operands = {x, x}, .span = each.span};
  });
  const BlockId header = b.new_block();
  const ValueId which = b.parameter(header, Repr::I32);
  b.jump(header, {b.i32(0)});
  b.move_to(header);
  const auto [inside, after] = b.branch(b.op(Op::SLt, {which, b.i32(count)}));
  b.move_to(inside);
  ValueIds arguments = b.function().parameters();
  arguments.push_back(thread_x(b, count, which));
  b.emit(Op::Call, Repr::Void, std::move(arguments), static_cast<std::int64_t>(program.entry));
  b.jump(header, {b.op(Op::Add, {which, b.i32(1)})});
  b.move_to(after);
  b.end(Op::Return, {});
}

}  // namespace

int merge_threads(Program& program, const Function& interior, const rt::Facts& facts, Target target) {
  const Function& kernel = program.functions[program.entry];
  if (interior.blocks.size() > 1 || interior.blocks.front().body.size() > kMostInstructions ||
      has_shared_memory(program) || !threads_are_alone(kernel) || !raises_before_it_stores(interior))
    return 1;
  const bool has_edge = kernel.blocks.size() > 1 || has_checks(kernel) || !raises_before_it_stores(kernel);
  const Function& straight = has_edge ? interior : kernel;
  const Slopes slopes(straight, FlowGraph(straight), 0, facts.block.value_or(rt::Extents()));
  const std::int64_t count = choose_count(straight, slopes, facts, target);
  if (count == 1) return 1;

  Function merged = entry_like(kernel);
  Builder b(merged);
  b.span = kernel.span;
  const BlockId in_turn = has_edge ? b.new_block() : BlockId{};
  if (has_edge) {
    const BlockId inner = b.new_block();
    const ValueId last_block = b.i32(facts.grid.value_or(rt::Extents())[0] - 1);
    b.end(Op::Branch, {b.op(Op::SLt, {b.special(Special::Block), last_block})}, {inner, in_turn});
    b.move_to(in_turn);
    emit_in_turn(b, program, count);
    b.move_to(inner);
  }
  emit_interleaved(b, straight, slopes, count, in_turn);
  program.entry = program.functions.size();
  program.functions.push_back(std::move(merged));
  return static_cast<int>(count);
}

}  // namespace kukri::passes
