#include "compiler/ufunc/runner.hpp"

#include <numeric>

#include "compiler/eval/numpy/arrays.hpp"
#include "compiler/eval/numpy/broadcast.hpp"
#include "compiler/values/data.hpp"
#include "runtime/support/fail.hpp"
#include "runtime/support/text.hpp"

namespace kukri::ufunc {
namespace {

/// Runs a part of the evaluator on a caller's value, so that giving up is an error.
template <class Work>
auto insisting(ErrorKind kind, Work work) {
  try {
    return work();
  } catch (const eval::Unknown& unknown) {
    throw Error(kind, unknown.what());
  }
}

Type dtype_of(const Operand& operand, bool weaken_numpy_scalars) {
  if (operand.is_array) return operand.view.element;
  if (const auto* const time = operand.value.as<values::Time>()) return time->type;
  const std::optional<Number> number = operand.value.number();
  if (!number) fail(ErrorKind::Type, "a ufunc takes arrays and numbers, not {}", operand.value.describe());
  const bool is_weak = number->type != Scalar::Bool && (weaken_numpy_scalars || !operand.value.is<Number>());
  return is_weak ? Type::weak(number->type) : number->type;
}

std::vector<Type> dtypes_of(const Operands& operands, bool weaken_numpy_scalars) {
  std::vector<Type> dtypes;
  dtypes.reserve(operands.size() + 1);
  for (const Operand& operand : operands) dtypes.push_back(dtype_of(operand, weaken_numpy_scalars));
  return dtypes;
}

bool any_on_device(const Operands& operands) { return std::ranges::any_of(operands, &Operand::on_device); }

bool is_writable(const eval::Ufunc& ufunc, std::size_t input) {
  return std::ranges::count(ufunc.writable_inputs, input) > 0;
}

/// An input that `writable_args` names has to take the function's changes as an output would.
void require_writable(const Operand& operand, Type element, const Shape& shape) {
  output_operand(operand.value, element);
  if (operand.view.size() != std::accumulate(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies())) {
    fail(ErrorKind::Value, "a writable input of the shape {} cannot be broadcast to {}",
         eval::shape_text(operand.view.shape), eval::shape_text(shape));
  }
}

/// The extents of a generalized ufunc's named dimensions, as its operands give them.
class CoreExtents {
 public:
  explicit CoreExtents(const eval::Ufunc& ufunc) : ufunc_(ufunc) {}

  /// Notes the last axes of an operand, and returns the rest of its shape.
  Shape take(std::size_t operand, const Shape& shape) {
    const std::vector<eval::CoreDimension>& core = ufunc_.core[operand];
    if (shape.size() < core.size()) {
      fail(ErrorKind::Value, "'{}' of {}() needs at least {}, but has the shape {}", name_of(operand),
           ufunc_.function->name(), count_of(core.size(), "dimension"), eval::shape_text(shape));
    }
    const std::size_t rank = shape.size() - core.size();
    for (std::size_t i = 0; i < core.size(); ++i) {
      const std::int64_t given = shape[rank + i];
      const std::int64_t wanted = extents_.try_emplace(core[i].name, core[i].extent.value_or(given)).first->second;
      if (given != wanted) {
        fail(ErrorKind::Value, "'{}' of {}() has a mismatch in its core dimension {}: {} is different from {}",
             name_of(operand), ufunc_.function->name(), core[i].name, given, wanted);
      }
    }
    return {shape.begin(), shape.begin() + static_cast<int>(rank)};
  }

  /// An operand's whole shape.
  Shape after(Shape outer, std::size_t operand) const {
    for (const auto& [name, fixed] : ufunc_.core[operand]) {
      if (!fixed && !extents_.contains(name)) {
        fail(ErrorKind::Value, "no input of {}() gives the core dimension {}, so pass the output '{}'",
             ufunc_.function->name(), name, name_of(operand));
      }
      outer.push_back(fixed ? *fixed : extents_.at(name));
    }
    return outer;
  }

 private:
  const std::string& name_of(std::size_t operand) const {
    return ufunc_.function->definition->parameters[operand].name.str();
  }

  const eval::Ufunc& ufunc_;
  std::map<std::string, std::int64_t> extents_;
};

}  // namespace

Operand input_operand(const values::Value& value) {
  return Operand(insisting(ErrorKind::Type, [&] {
    eval::require_known(value);
    if (value.is<values::Sequence>()) return eval::as_array(value);
    return value.is<values::Array>() && !value.as<values::Array>()->on_device() ? eval::unwrapped(value) : value;
  }));
}

Operand output_operand(const values::Value& value, Type result) {
  Operand output(value);
  if (!output.is_array) fail(ErrorKind::Type, "an output must be an array, not {}", value.describe());
  if (output.view.readonly) fail(ErrorKind::Value, "the output array is read-only");
  if (!eval::casts_within_kind(result, output.view.element))
    fail(ErrorKind::Type, "cannot cast the result from {} to an output of {}", result.str(), output.view.element.str());
  return output;
}

void require_shape(const Operand& output, const Shape& shape) {
  if (output.view.shape == shape) return;
  fail(ErrorKind::Value, "the output has the shape {}, but the result has {}", eval::shape_text(output.view.shape),
       eval::shape_text(shape));
}

values::Value converted_scalar(const values::Value& value, Type type) {
  if (!type.is_number()) return value;
  return insisting(ErrorKind::Value, [&] { return eval::cast_number(value, type.scalar()); });
}

Type Runner::result_of(const std::shared_ptr<values::Function>& function, const std::vector<Type>& parameters) {
  const std::lock_guard lock(inferring_);
  if (const auto found = results_.find(parameters); found != results_.end()) return found->second;
  const Type checked = jit::check({function, {parameters, {}}, false, launcher_.options()}).result;
  const Type result = checked.is_weak() ? checked.scalar() : checked;
  if (result.item_size() == 0)
    fail(ErrorKind::Type, "{}() returns {}, which an array cannot hold", function->name(), result.str());
  return results_[parameters] = result;
}

Runner::Loop Runner::loop_for(const Operands& inputs, const values::Values& outputs) {
  const eval::Ufunc& ufunc = *ufunc_;
  const std::vector<Signature>& signatures = ufunc.function->signatures;
  Loop loop{ufunc.function, dtypes_of(inputs, false)};
  std::optional<Type> result;
  if (signatures.empty()) {
    for (Type& type : loop.parameters) type = type.is_weak() ? type.scalar() : type;
  } else {
    std::optional<std::size_t> chosen = eval::select_loop(ufunc, loop.parameters);
    if (!chosen) chosen = eval::select_loop(ufunc, dtypes_of(inputs, true));
    if (!chosen) {
      fail(ErrorKind::Type, "the ufunc '{}' has no loop that {} can be safely cast to\nIts loops are:{}",
           ufunc.function->name(), to_string(loop.parameters),
           join(signatures, "", [](const Signature& each) { return "\n  " + each.str(); }));
    }
    loop = {ufunc.loops[*chosen], signatures[*chosen].parameters};
    result = signatures[*chosen].result;
  }
  if (ufunc.kind != eval::Ufunc::Kind::Generalized) {
    loop.parameters.push_back(result ? *result : result_of(loop.function, loop.parameters));
    return loop;
  }
  for (const values::Value& output : signatures.empty() ? outputs : values::Values()) {
    if (!output.is<values::Array>())
      fail(ErrorKind::Type, "{}() declares no signature, so it needs its output arrays", ufunc.function->name());
    loop.parameters.push_back(output.as<values::Array>()->description().type());
  }
  return loop;
}

Operand Runner::staged(const Site& site, const Operand& array, Type element) {
  Operand copy = new_array(site, true, element, array.view.shape);
  launcher_.copy(site, copy, array);
  return copy;
}

void Runner::call_elementwise(const Site& site, const Loop& loop, Operands operands, values::Value& output) {
  const Type result = loop.parameters.back();
  Shape shape;
  Layout layout = Layout::F;
  const auto widen = [&shape](const Shape& other) {
    if (other != shape) shape = shape.empty() ? other : eval::broadcast_shapes(shape, other);
  };
  for (const Operand& operand : operands) widen(operand.view.shape);
  for (const Operand& operand : operands) {
    const bool is_fortran = operand.view.shape == shape && eval::kept_layout(operand.view) == Layout::F;
    if (!operand.view.shape.empty() && !is_fortran) layout = Layout::C;
  }
  Operand out = output.is<values::None>() ? new_output(site, any_on_device(operands), result, shape, layout)
                                          : output_operand(output, result);
  widen(out.view.shape);
  require_shape(out, shape);
  for (std::size_t i = 0; i < operands.size(); ++i) {
    Operand& input = operands[i];
    if (!input.is_array) {
      input.value = converted_scalar(input.value, loop.parameters[i]);
      continue;
    }
    // A thread may overwrite the elements that it has read itself, but no others.
    const bool in_place = input.view.data == out.view.data && input.view.shape == shape &&
                          input.view.strides == out.view.strides && input.view.bytes() == out.view.bytes();
    if (overlap(input, out) && !in_place) input = staged(site, input, input.view.element);
    if (input.view.shape != shape) input.view = eval::broadcast_to(input.view, shape);
  }
  output = out.value;
  operands.push_back(std::move(out));
  launcher_.map(site, loop.function, std::move(operands));
}

void Runner::call_generalized(const Site& site, const Loop& loop, Operands operands, values::Values& outputs) {
  const std::size_t inputs = operands.size();
  CoreExtents core(*ufunc_);
  Shape outer;
  for (std::size_t i = 0; i < inputs; ++i) outer = eval::broadcast_shapes(outer, core.take(i, operands[i].view.shape));
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    const bool given = !outputs[i].is<values::None>();
    operands.push_back(given ? output_operand(outputs[i], eval::element_of(loop.parameters[inputs + i])) : Operand({}));
    if (given) outer = eval::broadcast_shapes(outer, core.take(inputs + i, operands.back().view.shape));
  }
  for (std::size_t i = inputs; i < operands.size(); ++i) {
    Shape shape = core.after(outer, i);
    if (!operands[i].is_array)
      operands[i] = new_output(site, any_on_device(operands), loop.parameters[i].element(), shape, Layout::C);
    // As in Numba, an output may leave out leading axes of one element.
    while (shape.size() > operands[i].view.shape.size() && shape.front() == 1) shape.erase(shape.begin());
    require_shape(operands[i], shape);
    outputs[i - inputs] = operands[i].value;
  }

  Operands passed = operands;
  std::vector<std::pair<std::size_t, Operand>> copies;
  for (std::size_t i = 0; i < operands.size(); ++i) {
    Operand& operand = passed[i];
    const Type element = eval::element_of(loop.parameters[i]);
    const bool wraps = loop.parameters[i].is(TypeKind::Array) && ufunc_->core[i].empty();
    const bool is_changed = is_writable(*ufunc_, i);
    if (is_changed) require_writable(operand, element, core.after(outer, i));
    if (!operand.is_array) {
      operand.value = converted_scalar(operand.value, element);
      if (!wraps) continue;
      operand = Operand(insisting(ErrorKind::Type, [&] { return eval::as_array(operand.value); }));
    }
    const auto is_overwritten = [&](const Operand& output) { return i < inputs && overlap(operand, output); };
    const bool meets_output = std::ranges::any_of(std::span(operands).subspan(inputs), is_overwritten);
    if (is_changed && meets_output) fail(ErrorKind::Value, "a writable input cannot overlap an output");
    if (operand.view.element != element || meets_output) {
      operand = staged(site, operand, element);
      copies.emplace_back(i, operand);
    }
    operand.view = eval::broadcast_to(operand.view, core.after(outer, i));
    if (!wraps) continue;
    operand.view.shape.push_back(1);
    operand.view.strides.push_back(element.item_size());
  }
  const std::vector<bool> is_array = which_are_arrays(passed);
  if (std::ranges::count(is_array, true) == 0) fail(ErrorKind::Type, "a generalized ufunc needs at least one array");
  launcher_.spread(site, passed, outer.size(),
                   [&](int rank) { return Recipe{strided_source(is_array, rank, false), loop.function}; });
  for (const auto& [i, copy] : copies) {
    if (i >= inputs || is_writable(*ufunc_, i)) launcher_.copy(site, operands[i], copy);
  }
}

values::Values Runner::call(const Site& site, const values::Values& inputs, values::Values outputs) {
  const eval::Ufunc& ufunc = *ufunc_;
  if (inputs.size() != ufunc.inputs || outputs.size() > ufunc.outputs) {
    fail(ErrorKind::Type, "{}() takes {} and at most {}, but is given {} and {}", ufunc.function->name(),
         count_of(ufunc.inputs, "input"), count_of(ufunc.outputs, "output"), inputs.size(), outputs.size());
  }
  outputs.resize(ufunc.outputs);
  Operands operands;
  operands.reserve(inputs.size() + outputs.size());
  std::ranges::transform(inputs, std::back_inserter(operands), input_operand);
  for (const std::size_t i : ufunc.writable_inputs) {
    if (!inputs[i].is<values::Array>())
      fail(ErrorKind::Type, "a writable input must be an array, not {}", inputs[i].describe());
    operands[i] = Operand(inputs[i]);
  }
  const Loop loop = loop_for(operands, outputs);
  if (ufunc.kind == eval::Ufunc::Kind::Generalized) {
    call_generalized(site, loop, std::move(operands), outputs);
  } else {
    call_elementwise(site, loop, std::move(operands), outputs.front());
  }
  return outputs;
}

}  // namespace kukri::ufunc
