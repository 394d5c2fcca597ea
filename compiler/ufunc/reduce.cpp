// `ufunc.reduce` and `cuda.reduce`.
#include "compiler/ufunc/runner.hpp"
#include "runtime/support/fail.hpp"

namespace kukri::ufunc {
namespace {

/// The tree's shape depends on no device, so that every device rounds alike.
constexpr std::int64_t kTreeBlocks = 1024;
constexpr std::int64_t kWidestPacket = 8;

int packet_width(Type element) {
  return is_packable(element) ? static_cast<int>(std::min(kWidestPacket, kPacketBytes / element.item_size())) : 1;
}

void move_axis_last(rt::ArrayView& view, const values::Value& axis) {
  const std::optional<values::Int> given = axis.integer();
  const std::int64_t rank = std::ssize(view.shape);
  if (!given) fail(ErrorKind::Type, "the axis must be an integer or None, not {}", axis.describe());
  if (*given < -rank || *given >= rank)
    fail(ErrorKind::Value, "the axis {} is out of bounds for an array of {} dimensions", axis.describe(), rank);
  const auto index = static_cast<std::int64_t>((*given + rank) % rank);
  for (Shape* const each : {&view.shape, &view.strides})
    std::rotate(each->begin() + index, each->begin() + index + 1, each->end());
}

}  // namespace

void Runner::reduce_as_tree(const Site& site, Recipe recipe, const Operand& line, const Operand& initial, Operand out) {
  const auto pass = [&](const Operand& from, std::int64_t blocks, const Operand& start, const Operand& to) {
    const int width = packet_width(from.view.element);
    recipe.source = tree_source(width, takes_packets(from.view, width));
    launcher_.launch(site, recipe, blocks, kTreeThreads, {from, start, to});
  };
  out.view.shape = {1};
  out.view.strides = {out.view.element.item_size()};
  const std::int64_t per_block = std::int64_t{kTreeThreads} * packet_width(line.view.element);
  const std::int64_t blocks = std::min(kTreeBlocks, (line.view.size() + per_block - 1) / per_block);
  if (blocks == 1) return pass(line, 1, initial, out);

  const Operand partials = new_array(site, true, recipe.total, {blocks});
  pass(line, blocks, Operand({}), partials);
  pass(partials, 1, initial, out);
}

values::Value Runner::reduce(const Site& site, const values::Value& array, const values::Value& axis,
                             const values::Value& initial, const values::Value& out) {
  const eval::Ufunc& ufunc = *ufunc_;
  const std::string& name = ufunc.function->name();
  if (ufunc.kind == eval::Ufunc::Kind::Generalized || ufunc.inputs != 2)
    fail(ErrorKind::Value, "only an elementwise ufunc of two inputs can reduce, which '{}' is not", name);
  Operand input = input_operand(array);
  if (input.view.shape.empty()) fail(ErrorKind::Type, "only an array of one or more dimensions can be reduced");
  if (ufunc.from_cuda_reduce && input.view.shape.size() > 1) fail(ErrorKind::Type, "only support 1D array");
  const bool on_device = input.on_device;
  Recipe recipe{{}, ufunc.function, input.view.element};
  if (!ufunc.from_cuda_reduce) {
    const Loop loop = loop_for({input, input}, {});
    recipe = {{}, loop.function, loop.parameters.back()};
    if (!ufunc.loops.empty() && std::ranges::count(loop.parameters, recipe.total) != 3)
      fail(ErrorKind::Type, "'{}' cannot reduce: its inputs and its result are not of one type", name);
  }

  const bool copies = axis.is<values::None>() && input.view.shape.size() > 1 && !input.view.is_contiguous(Layout::C);
  if (copies) input = staged(site, input, input.view.element);
  if (!axis.is<values::None>()) {
    move_axis_last(input.view, axis);
  } else if (input.view.shape.size() > 1) {
    input.view = rt::ArrayView::contiguous(input.view.data, input.view.element, {input.view.size()});
  }
  const Shape shape(input.view.shape.begin(), input.view.shape.end() - 1);
  const bool is_empty = input.view.shape.back() == 0;
  Operand start = input_operand(initial);
  if (initial.is<values::None>() && ufunc.from_cuda_reduce) start.value = values::Int{0};
  if (start.value.is<values::None>() && is_empty) start.value = ufunc.identity;
  if (start.value.is<values::None>() && is_empty)
    fail(ErrorKind::Value, "Reduction on an empty array with no identity");
  if (start.is_array) fail(ErrorKind::Type, "the initial value must be a single number");
  if (!start.value.is<values::None>()) start.value = converted_scalar(start.value, recipe.total);

  Operand result = out.is<values::None>() ? new_output(site, on_device, recipe.total, shape, Layout::C)
                                          : output_operand(out, recipe.total);
  // A single result may go to the first element of a vector.
  if (shape.empty() && result.view.shape.size() == 1 && result.view.size() > 0)
    result.view = {result.view.data, result.view.element, {}, {}};
  require_shape(result, shape);
  const bool aliased = !shape.empty() && overlap(input, result);
  if (aliased) input = staged(site, input, input.view.element);
  if (shape.empty() && !is_empty && ufunc.reorderable) {
    reduce_as_tree(site, recipe, input, start, result);
  } else {
    launcher_.spread(site, {input, start, result}, shape.size(),
                     [&](int rank) { return Recipe{fold_source(rank), recipe.function, recipe.total}; });
  }
  return result.value;
}

}  // namespace kukri::ufunc
