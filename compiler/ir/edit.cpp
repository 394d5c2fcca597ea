#include "compiler/ir/edit.hpp"

#include <utility>

#include "compiler/ir/graph.hpp"

namespace kukri::ir {

void Replacements::add(ValueId old, ValueId replacement) {
  if (table_.size() <= index_of(old)) table_.resize(index_of(old) + 1);
  table_[index_of(old)] = (*this)(replacement);
}

ValueId Replacements::operator()(ValueId value) const {
  while (index_of(value) < table_.size() && table_[index_of(value)]) value = table_[index_of(value)].value_or(value);
  return value;
}

void Replacements::apply_to(Instruction& instruction) const {
  for (ValueId& operand : instruction.operands) operand = (*this)(operand);
}

void Replacements::apply_to(Function& function) const {
  for_each_instruction(function, [this](ValueId, Instruction& instruction) { apply_to(instruction); });
}

ValueId Recomputation::operator()(ValueId value) {
  if (const auto found = copies_.find(value); found != copies_.end()) return found->second;
  const Instruction each = source_[value];
  if (each.is(kLiteral)) return b_.function().add(each);
  if (const std::optional<ValueId> given = given_(value)) return *given;
  ValueIds operands;
  for (const ValueId operand : each.operands) operands.push_back((*this)(operand));
  return copies_[value] = b_.emit_like(each, std::move(operands));
}

void insert_at(Builder& b, BlockId block, std::size_t position, const std::function<void()>& emit) {
  ValueIds& body = b.function()[block].body;
  const ValueIds rest(body.begin() + static_cast<std::ptrdiff_t>(position), body.end());
  body.resize(position);
  b.move_to(block);
  emit();
  std::ranges::copy(rest, std::back_inserter(b.function()[block].body));
}

void emit_for(Builder& b, ValueId begin, ValueId end, ValueId step, const std::function<void(ValueId)>& body) {
  const BlockId header = b.new_block();
  const ValueId counter = b.parameter(header, b.type_of(begin));
  b.jump(header, {begin});
  b.move_to(header);
  const auto [inside, after] = b.branch(b.op(Op::SLt, {counter, end}));
  b.move_to(inside);
  body(counter);
  b.jump(header, {b.op(Op::Add, {counter, step}, kProvedNoWrap)});
  b.move_to(after);
}

void emit_if(Builder& b, ValueId condition, const std::function<void()>& body) {
  if (b.known_truth(condition) == true) return body();
  const auto [inside, after] = b.branch(condition);
  b.move_to(inside);
  body();
  b.jump(after);
  b.move_to(after);
}

BlockId split_block(Function& function, BlockId block, std::size_t position) {
  const BlockId rest = function.add_block();
  Block& first = function[block];
  function[rest] = {{},
                    {first.body.begin() + static_cast<std::ptrdiff_t>(position), first.body.end()},
                    std::exchange(first.targets, {}),
                    std::exchange(first.cases, {})};
  first.body.resize(position);
  return rest;
}

Function entry_like(const Function& model) {
  Function function{.name = model.name, .span = model.span};
  function.add_block();
  for (const ValueId parameter : model.parameters())
    function.blocks.front().parameters.push_back(function.add(model[parameter]));
  return function;
}

bool calls_itself(const Program& program, std::size_t function) {
  bool found = false;
  for_each_instruction(program.functions[function],
                       [&](ValueId, const Instruction& each) { found = found || each.calls(function); });
  return found;
}

bool has_shared_memory(const Program& program) {
  return std::ranges::any_of(program.globals,
                             [](const Global& global) { return global.space <= Global::Space::DynamicShared; });
}

void forget_variables(Function& function) {
  for (Block& block : function.blocks)
    std::erase_if(block.body, [&](ValueId id) { return function[id].op == Op::Assigned; });
  function.variables.clear();
}

std::vector<int> count_uses(const Function& function) {
  std::vector<int> uses(function.values.size());
  for_each_instruction(function, [&](ValueId, const Instruction& instruction) {
    for (const ValueId operand : instruction.operands) ++uses[index_of(operand)];
  });
  return uses;
}

}  // namespace kukri::ir
