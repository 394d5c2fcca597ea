// The code is first emitted in place, in blocks of its own, so that an inner function can see the variables around it.
#include "compiler/builtins/semantics/outline.hpp"

#include "compiler/builtins/semantics/weak.hpp"
#include "compiler/ir/graph.hpp"

namespace kukri::builtins {
namespace {

using namespace ir;

/// Moves the blocks from `first` on into a new function. Gives the values from outside them that it takes too.
ValueIds move_out(Function& from, BlockId first, Function& to) {
  std::map<ValueId, ValueId> copies;
  std::map<BlockId, BlockId> numbers = {{first, BlockId{}}};
  std::vector<BlockId> reached = {first};
  for (std::size_t next = 0; next < reached.size(); ++next) {
    const Block& block = from[reached[next]];
    for (const ValueId id : block.parameters) copies[id] = to.add(from[id]);
    for (const ValueId id : block.body) copies[id] = to.add(from[id]);
    for (const BlockId target : block.targets) {
      if (numbers.try_emplace(target, static_cast<BlockId>(reached.size())).second) reached.push_back(target);
    }
  }
  ValueIds outside;
  for (const BlockId id : reached) {
    Block& block = to.blocks.emplace_back(std::exchange(from[id], {}));
    for (ValueId& each : block.parameters) each = copies.at(each);
    for (BlockId& target : block.targets) target = numbers.at(target);
    for (ValueId& each : block.body) {
      each = copies.at(each);
      ValueIds operands = to[each].operands;
      for (ValueId& operand : operands) {
        if (!copies.contains(operand) && from[operand].is(kLiteral)) copies[operand] = to.add(from[operand]);
        if (!copies.contains(operand)) {
          outside.push_back(operand);
          to.blocks.front().parameters.push_back(copies[operand] =
                                                     to.add({.op = Op::Parameter, .type = from[operand].type}));
        }
        operand = copies.at(operand);
      }
      to[each].operands = std::move(operands);
    }
  }
  return outside;
}

}  // namespace

Val call_outlined(Context& c, const Vals& elements, const Emit& emit) {
  Builder& b = c.b;
  const Span span = b.span;
  const BlockId caller = b.block();
  const BlockId entry = b.new_block();
  Vals parameters;
  for (const Val& each : elements) parameters.push_back({each.type, {b.parameter(entry, b.type_of(each.id()))}});
  b.move_to(entry);
  Val result = operand_of(c, emit(c, parameters));
  b.span = span;
  if (!result.type.is_number() || result.type.is_complex())
    c.error(Code::Conversion, "a tile holds real numbers, but this gives {} for each element", result.type.str())
        .raise();
  result = convert(c, result, strong(result.type));
  b.end(Op::Return, result.parts);

  Function outlined{.name = "element",
                    .span = span,
                    .results = result.type.parts(),
                    .is_elementwise = true,
                    .fusion = b.function().fusion};
  if (outlined.fusion == Fusion::WithCallers) outlined.fusion = Fusion::Own;
  ValueIds arguments = tuple_of(elements).parts;
  std::ranges::copy(move_out(b.function(), entry, outlined), std::back_inserter(arguments));
  // What a debugger is told belongs to the function that it came from.
  for (Block& block : outlined.blocks)
    std::erase_if(block.body, [&](ValueId id) { return outlined[id].op == Op::Assigned; });
  c.unit.program.functions.push_back(std::move(outlined));
  b.move_to(caller);
  const ValueId call = b.emit(Op::Call, Repr::Void, arguments, std::ssize(c.unit.program.functions) - 1);
  return {result.type, {b.emit(Op::Result, result.type.parts().front(), {call})}};
}

}  // namespace kukri::builtins
