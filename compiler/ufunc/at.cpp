// `ufunc.at`.
#include "compiler/eval/numpy/broadcast.hpp"
#include "compiler/ufunc/runner.hpp"
#include "runtime/support/fail.hpp"
#include "runtime/support/text.hpp"

namespace kukri::ufunc {

void Runner::at(const Site& site, const values::Value& array, const values::Values& indices,
                const values::Value& second) {
  const eval::Ufunc& ufunc = *ufunc_;
  const std::string& name = ufunc.function->name();
  if (ufunc.kind == eval::Ufunc::Kind::Generalized || ufunc.inputs > 2)
    fail(ErrorKind::Value, "only an elementwise ufunc of one or two inputs has at(), which '{}' is not", name);
  if ((ufunc.inputs == 2) == second.is<values::None>())
    fail(ErrorKind::Value, "{}.at() takes {} after the indices", name, ufunc.inputs == 2 ? "a value" : "nothing");
  Operands inputs = {Operand(array)};
  if (ufunc.inputs == 2) inputs.push_back(input_operand(second));
  const Loop loop = loop_for(inputs, {});
  Operand target = output_operand(array, loop.parameters.back());
  const std::size_t rank = target.view.shape.size();
  if (indices.empty() || indices.size() > rank)
    fail(ErrorKind::Value, "an array of {} cannot take {} indices", count_of(rank, "dimension"), indices.size());

  Operands operands;
  Shape picked;
  for (const values::Value& each : indices) {
    operands.push_back(index_operand(each));
    picked = eval::broadcast_shapes(picked, operands.back().view.shape);
  }
  // Updates of one element must come in order, so only the axes that are not indexed give the threads.
  const Shape rest(target.view.shape.begin() + std::ssize(indices), target.view.shape.end());
  const auto listed = [&](Operand operand, const Shape& shape) {
    if (overlap(operand, target)) operand = staged(site, operand, operand.view.element);
    operand.view = eval::broadcast_to(operand.view, shape);
    operand = as_lines(site, operand, first_axes(picked.size()));
    Shape lines = rest;
    lines.push_back(operand.view.shape.back());
    operand.view = eval::broadcast_to(operand.view, lines);
    return operand;
  };
  for (Operand& index : operands) index = listed(index, picked);
  if (ufunc.inputs == 2) {
    Shape shape = picked;
    shape.insert(shape.end(), rest.begin(), rest.end());
    const Operand& given = inputs.back();
    operands.push_back(given.is_array ? listed(given, shape)
                                      : Operand(converted_scalar(given.value, loop.parameters[1])));
  }
  if (operands.front().view.size() == 0) return;
  target.view = moved_last(target.view, first_axes(indices.size()));
  operands.push_back(target);
  const std::vector<bool> is_array = which_are_arrays(operands);
  launcher_.spread(site, operands, rest.size(),
                   [&](int merged) { return Recipe{update_source(is_array, indices.size(), merged), loop.function}; });
}

}  // namespace kukri::ufunc
