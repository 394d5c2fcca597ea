// The methods that fold an array's axes: `reduce`, `accumulate` and `reduceat`. Also `cuda.reduce`.
#include "compiler/eval/numpy/broadcast.hpp"
#include "compiler/ufunc/runner.hpp"
#include "compiler/values/data.hpp"
#include "runtime/support/fail.hpp"
#include "runtime/types/ranking.hpp"

namespace kukri::ufunc {
namespace {

/// In ascending order.
Axes folded_axes(const Keywords& keywords, std::size_t rank) {
  const values::Value given = keywords.axis.value_or(values::Int{0});
  Axes axes = given.is<values::None>() ? first_axes(rank) : axes_from(given, rank);
  std::ranges::sort(axes);
  return axes;
}

Axes single_axis(const Keywords& keywords, std::size_t rank, std::string_view method) {
  Axes axes = folded_axes(keywords, rank);
  if (axes.size() != 1) fail(ErrorKind::Value, "{}() goes along one axis, not {}", method, axes.size());
  return axes;
}

Operand result_operand(const Site& site, const values::Value& out, bool on_device, Type total, const Shape& shape) {
  return out.is<values::None>() ? new_output(site, on_device, total, shape, Layout::C) : output_operand(out, total);
}

/// Writes the source for a recipe, once the launcher has merged what axes it can.
std::function<Recipe(int)> with_source(const Recipe& recipe, std::string (*source)(int)) {
  return [recipe, source](int rank) { return Recipe{source(rank), recipe.function, recipe.total}; };
}

/// Part of a vector.
Operand slice_of(Operand vector, std::int64_t first, std::int64_t count) {
  vector.view.data += first * vector.view.strides.front();
  vector.view.shape.front() = count;
  return vector;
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

Operand Runner::folded_operand(const values::Value& array, std::string_view method) const {
  if (ufunc_->kind == eval::Ufunc::Kind::Generalized || ufunc_->inputs != 2) {
    fail(ErrorKind::Value, "only an elementwise ufunc of two inputs can {}, which '{}' is not", method,
         ufunc_->function->name());
  }
  Operand input = input_operand(array);
  if (input.view.shape.empty()) fail(ErrorKind::Type, "only an array of one or more dimensions can be reduced");
  if (ufunc_->from_cuda_reduce && input.view.shape.size() > 1) fail(ErrorKind::Type, "only support 1D array");
  return input;
}

Recipe Runner::folding(const Operand& input, const values::Value& out, std::optional<Type> dtype) {
  const eval::Ufunc& ufunc = *ufunc_;
  const std::string& name = ufunc.function->name();
  if (dtype && input.view.element.is_complex() && !dtype->is_complex())
    fail(ErrorKind::Type, "'{}' cannot reduce {} as {}", name, input.view.element.str(), dtype->str());
  if (ufunc.from_cuda_reduce || (dtype && ufunc.loops.empty()))
    return {{}, ufunc.function, dtype.value_or(input.view.element)};
  // As in NumPy, a wider output widens the total.
  Operand total = input;
  if (const auto* const given = out.as<values::Array>(); given != nullptr && !ufunc.loops.empty()) {
    const std::array dtypes = {given->description().element, input.view.element};
    const std::optional<std::size_t> wider = eval::select_loop(ufunc, dtypes);
    if (wider && ufunc.function->signatures[*wider].result == dtypes.front()) total.view.element = dtypes.front();
  }
  Operand element = input;
  if (dtype) total.view.element = element.view.element = *dtype;
  const Loop loop = loop_for({total, element}, {}, dtype);
  const Type result = loop.parameters.back();
  if (dtype && result != dtype)
    fail(ErrorKind::Type, "the ufunc '{}' has no loop for the dtype {}", name, dtype->str());
  if (!ufunc.loops.empty() && std::ranges::count(loop.parameters, result) != 3)
    fail(ErrorKind::Type, "'{}' cannot reduce: its inputs and its result are not of one type", name);
  return {{}, loop.function, result};
}

values::Value Runner::start_of(const Keywords& keywords, Type total, bool is_empty, bool is_masked) const {
  const std::string& name = ufunc_->function->name();
  const Operand given = input_operand(keywords.initial);
  if (given.is_array) fail(ErrorKind::Type, "the initial value must be a single number");
  values::Value start = given.value;
  if (start.is<values::None>() && ufunc_->from_cuda_reduce) {
    // Numba starts numbers from 0. Times start from their first element, which suits `min` too.
    if (total.is_number() || (is_empty && total.is(TypeKind::Timedelta))) start = values::Int{0};
  }
  if (start.is<values::None>() && (is_empty || is_masked)) {
    start = ufunc_->identity;
    if (start.is<values::None>() && is_masked)
      fail(ErrorKind::Value, "'{}' has no identity, so reducing with where= needs initial=", name);
    if (start.is<values::None>()) fail(ErrorKind::Value, "Reduction on an empty array with no identity");
  }
  if (start.is<values::None>()) return start;
  start = converted_scalar(start, total);
  const auto* const time = start.as<values::Time>();
  if (total.is_time() && (time == nullptr || conversion(time->type, total) == Conversion::Impossible))
    fail(ErrorKind::Type, "'{}' cannot start from {} to reduce an array of {}", name, start.describe(), total.str());
  return start;
}

values::Value Runner::reduce(const Site& site, const values::Value& array, const values::Value& out,
                             const Keywords& keywords) {
  Operand input = folded_operand(array, "reduce");
  const Recipe recipe = folding(input, out, keywords.dtype);
  const Axes axes = folded_axes(keywords, input.view.shape.size());
  std::optional<Operand> mask = mask_operand(keywords.where);
  const bool on_device = input.on_device || (mask && mask->on_device);
  if (mask) mask->view = eval::broadcast_to(mask->view, input.view.shape);
  Shape kept = input.view.shape;
  for (const std::size_t axis : axes) kept[axis] = 1;

  input = as_lines(site, input, axes);
  const Shape shape = without_last(input.view, 1).shape;
  const bool is_empty = input.view.shape.back() == 0;
  const Operand start(start_of(keywords, recipe.total, is_empty, mask.has_value()));
  Operand result = result_operand(site, out, on_device, recipe.total, keywords.keepdims ? kept : shape);
  if (keywords.keepdims) {
    require_shape(result, kept);
    result.view = without_last(moved_last(result.view, axes), axes.size());
  }
  // A single result may go to the first element of a vector.
  if (shape.empty() && result.view.shape.size() == 1 && result.view.size() > 0)
    result.view = without_last(result.view, 1);
  require_shape(result, shape);
  if (!shape.empty() && overlap(input, result)) input = staged(site, input, input.view.element);
  if (mask) {
    if (overlap(*mask, result)) mask = staged(site, *mask, Scalar::Bool);
    launcher_.spread(site, {input, as_lines(site, *mask, axes), start, result}, shape.size(),
                     with_source(recipe, masked_fold_source));
  } else if (shape.empty() && !is_empty && ufunc_->reorderable) {
    reduce_as_tree(site, recipe, input, start, result);
  } else {
    launcher_.spread(site, {input, start, result}, shape.size(), with_source(recipe, fold_source));
  }
  return result.value;
}

values::Value Runner::accumulate(const Site& site, const values::Value& array, const values::Value& out,
                                 const Keywords& keywords) {
  Operand input = folded_operand(array, "accumulate");
  const Recipe recipe = folding(input, out, keywords.dtype);
  const std::size_t rank = input.view.shape.size();
  const Axes axis = single_axis(keywords, rank, "accumulate");
  Operand result = result_operand(site, out, input.on_device, recipe.total, input.view.shape);
  require_shape(result, input.view.shape);
  if (input.view.size() == 0) return result.value;
  if (overlap(input, result)) input = staged(site, input, input.view.element);
  input.view = moved_last(input.view, axis);
  result.view = moved_last(result.view, axis);
  launcher_.spread(site, {input, result}, rank - 1, with_source(recipe, scan_source));
  return result.value;
}

values::Value Runner::reduceat(const Site& site, const values::Value& array, const values::Value& indices,
                               const values::Value& out, const Keywords& keywords) {
  Operand input = folded_operand(array, "reduce");
  const Recipe recipe = folding(input, out, keywords.dtype);
  const std::size_t rank = input.view.shape.size();
  const Axes axis = single_axis(keywords, rank, "reduceat");
  const Operand firsts = index_operand(indices);
  if (firsts.view.shape.size() != 1) fail(ErrorKind::Value, "the indices of reduceat() must be a vector");
  const std::int64_t count = firsts.view.size();
  Shape shape = input.view.shape;
  const std::int64_t length = std::exchange(shape[axis.front()], count);
  Operand result = result_operand(site, out, any_on_device({input, firsts}), recipe.total, shape);
  require_shape(result, shape);
  if (result.view.size() == 0) return result.value;
  if (overlap(input, result)) input = staged(site, input, input.view.element);

  // Each segment stops where the next starts, and the last at the end.
  const Operand bounds = new_array(site, true, Scalar::Int64, {count + 1});
  launcher_.copy(site, slice_of(bounds, 0, count), firsts);
  launcher_.copy(site, slice_of(bounds, count, 1), Operand(values::Int{length}));
  result.view = moved_last(result.view, axis);
  // Every segment's thread sees the whole line.
  input.view = moved_last(input.view, axis);
  input.view.shape.insert(input.view.shape.end() - 1, count);
  input.view.strides.insert(input.view.strides.end() - 1, 0);
  Operands operands = {input, slice_of(bounds, 0, count), slice_of(bounds, 1, count), result};
  for (Operand& bound : std::span(operands).subspan(1, 2))
    bound.view = eval::broadcast_to(bound.view, result.view.shape);
  launcher_.spread(site, operands, rank, with_source(recipe, segment_source));
  return result.value;
}

}  // namespace kukri::ufunc
