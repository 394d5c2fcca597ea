// Code that other programs launch gets no facts from kukri's launcher, so it tests the cheapest ones for itself.
#include "compiler/ir/builder.hpp"
#include "compiler/ir/edit.hpp"
#include "compiler/passes/passes.hpp"

namespace kukri::passes {

using namespace ir;
using rt::Facts;

namespace {

/// A rough count of a GPU's instructions.
double cost_of(const Function& function, const Instruction& each) {
  if (each.op == Op::Check) return 1;
  const bool wide = !each.operands.empty() && function[each.operands.back()].type == Repr::I64;
  if (each.is(kDivision)) return wide ? 40 : 15;
  if (each.op == Op::Library || each.op == Op::FDiv || each.op == Op::Sqrt) return 15;
  if (each.is(kResize)) return 0;
  return !wide || each.op == Op::Offset ? 1 : each.op == Op::WrapIndex || each.op == Op::Mul ? 4 : 2;
}

/// A loop counts eight times.
double cost_of(const Function& function) {
  const FlowGraph graph(function);
  std::vector<double> weights(function.blocks.size(), 1);
  double total = 0;
  for (const BlockId block : graph.order()) {
    for (const BlockId inside : graph.loop_at(block)) weights[index_of(inside)] *= 8;
    for (const ValueId id : function[block].body) total += weights[index_of(block)] * cost_of(function, function[id]);
  }
  return total;
}

/// Gives zero if the facts hold. Each term is the bits of a number above its bound.
ValueId emit_test(Builder& b, const rt::WordLayout& layout, const Facts& facts) {
  const auto word = [&](std::size_t i) { return b.resize(b.function().parameters()[i], Repr::I64, true); };
  const auto above = [&](ValueId value, std::int64_t bound) { return b.op(Op::And, {value, b.i64(~bound)}); };
  ValueId integers = b.i64(0);
  ValueId bytes = b.i64(0);
  for (std::size_t i = 0; i < b.function().parameters().size(); ++i) {
    if ((facts.modest & rt::word_bit(i)) != 0) integers = b.op(Op::Or, {integers, word(i)});
  }
  for (const rt::WordLayout::Array& array : layout.arrays()) {
    ValueId span = b.i64(array.item_size);
    for (std::size_t extent = array.word + 1; extent <= array.word + array.rank; ++extent) {
      span = array.strided ? b.op(Op::Add, {span, b.op(Op::Mul, {word(extent), word(extent + array.rank)})})
                           : b.op(Op::Mul, {span, word(extent)});
      bytes = b.op(Op::Or, {bytes, span});  // Every step is tested, so none that counts has overflowed.
    }
  }
  return b.op(Op::Or, {above(integers, rt::kModest),
                       above(bytes, (std::int64_t{1} << (facts.has(Facts::kUnder2GiB) ? 31 : 33)) - 1)});
}

}  // namespace

void add_short_path(Program& program, Function short_path, const rt::WordLayout& layout, const Facts& facts) {
  const Function& kernel = program.functions[program.entry];
  const double saved = cost_of(kernel) - cost_of(short_path);
  if (saved < cost_of(kernel) / 4 || saved < 4.0 * static_cast<double>(kernel.parameters().size())) return;

  Function chooser = entry_like(kernel);
  Builder b(chooser);
  b.span = kernel.span;
  const auto [holds, fails] = b.branch(b.op(Op::Eq, {emit_test(b, layout, facts), b.i64(0)}));
  for (const auto& [block, callee] : {std::pair(holds, program.functions.size()), std::pair(fails, program.entry)}) {
    b.move_to(block);
    const ValueId call = b.emit(Op::Call, Repr::Void, chooser.parameters(), static_cast<std::int64_t>(callee));
    if (block == fails) chooser[call].set_seldom_called();
    b.end(Op::Return, {});
  }
  program.functions.push_back(std::move(short_path));
  program.entry = program.functions.size();
  program.functions.push_back(std::move(chooser));
}

}  // namespace kukri::passes
