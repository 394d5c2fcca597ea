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
