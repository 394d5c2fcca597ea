// NumPy lays a result out after its operands, by rules that the evaluator follows only in the simple cases. The layout
// decides whether `ravel` and its kin give a view or a copy, so they are refused in the others.
#include <algorithm>

#include "compiler/eval/numpy/arrays.hpp"

namespace kukri::eval {
namespace {

bool among(std::initializer_list<std::string_view> names, std::string_view name) {
  return std::ranges::count(names, name) > 0;
}

Values arrays_in(const CallArguments& operands) {
  Values arrays;
  for (const Value& operand : operands.positional) {
    if (operand.is<Array>()) arrays.push_back(operand);
    if (operand.is<Sequence>())
      std::ranges::copy_if(operand.as<Sequence>()->items, std::back_inserter(arrays), &Value::is<Array>);
  }
  return arrays;
}

}  // namespace

bool has_guessed_layout(const Value& array) {
  const Array* view = array.as<Array>();
  while (view != nullptr && !view->has_guessed_layout) view = view->base().as<Array>();
  return view != nullptr;
}

Value with_layout_noted(std::string_view function, const CallArguments& operands, Value result) {
  if (!result.is<Array>()) return result;
  const Values arrays = arrays_in(operands);
  const bool may_be_view = among(
      {"numpy.ravel", "numpy.reshape", "numpy.ascontiguousarray", "numpy.asfortranarray", "ndarray.view"}, function);
  if (may_be_view && std::ranges::any_of(arrays, has_guessed_layout))
    give_up("the evaluator does not know how NumPy has laid this array out, and so whether this is a view");
  Array& made = *result.as<Array>();
  const bool is_operand = std::ranges::count(arrays, &made, &Value::as<Array>) > 0;
  const bool is_view = !made.base().is<None>() && !among({"numpy.roll"}, function);
  if (may_be_view || is_operand || is_view || made.description().shape.size() < 2 || function == "ndarray.copy")
    return result;
  const bool follows_other_rules = among(
      {"[]", "numpy.roll", "numpy.concatenate", "numpy.stack", "numpy.vstack", "numpy.hstack", "numpy.tile"}, function);
  made.has_guessed_layout = std::ranges::any_of(arrays, [&](const Value& array) {
    const rt::ArrayView& view = array.as<Array>()->description();
    if (has_guessed_layout(array)) return true;
    if (view.shape.size() < 2 || view.is_contiguous(Layout::C)) return false;
    // A strided view whose axes are still in C order gives a result in C order.
    if (std::ranges::is_sorted(view.strides, std::greater(), [](std::int64_t stride) { return std::abs(stride); }))
      return false;
    const bool is_elementwise = function == "operator" && made.description().shape.size() == 2;
    return follows_other_rules || (!is_elementwise && (view.shape.size() > 2 || !view.is_contiguous(Layout::F)));
  });
  return result;
}

}  // namespace kukri::eval
