#include "compiler/ufunc/runner.hpp"

#include <cstring>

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

void require_keywords_of_call(const eval::Ufunc& ufunc, const Keywords& keywords) {
  const std::string& name = ufunc.function->name();
  if (ufunc.kind == eval::Ufunc::Kind::Generalized) {
    if (mask_operand(keywords.where))
      fail(ErrorKind::Type, "{}() is a generalized ufunc, so it cannot take where=", name);
  } else if (keywords.axis || !keywords.axes.is<values::None>() || keywords.keepdims) {
    fail(ErrorKind::Type, "{0}() works element by element, so it cannot take axis=, axes= or keepdims=", name);
  }
}

}  // namespace

Operand input_operand(const values::Value& value) {
  return Operand(insisting(ErrorKind::Type, [&] {
    eval::require_known(value);
    if (value.is<values::Sequence>()) return eval::as_array(value);
    return value.is<values::Array>() && !value.as<values::Array>()->on_device() ? eval::unwrapped(value) : value;
  }));
}

Operand array_operand(const values::Value& value) {
  if (value.is<values::Array>()) return Operand(value);
  if (const auto* const time = value.as<values::Time>()) {
    Operand cell(eval::zeroed(time->type, {}));
    std::memcpy(cell.view.data, &time->count, sizeof time->count);
    return cell;
  }
  return Operand(insisting(ErrorKind::Type, [&] { return eval::as_array(value); }));
}

Operand index_operand(const values::Value& value) {
  Operand indices = array_operand(value);
  // An empty list has no dtype of its own.
  if (indices.view.size() == 0) return Operand(eval::zeroed(Scalar::Int64, indices.view.shape));
  if (!indices.view.element.is_integer())
    fail(ErrorKind::Type, "the indices must be integers, not {}", indices.view.element.str());
  return indices;
}

std::optional<Operand> mask_operand(const values::Value& where) {
  if (where.is<values::None>() || (where.is<bool>() && *where.as<bool>())) return std::nullopt;
  Operand mask = array_operand(where);
  if (!mask.view.element.is(Scalar::Bool))
    fail(ErrorKind::Type, "where= must hold bools, not {}", mask.view.element.str());
  return mask;
}

bool any_on_device(const Operands& operands) { return std::ranges::any_of(operands, &Operand::on_device); }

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
  if (type.is(TypeKind::Timedelta) && value.integer()) {
    const values::Value count = converted_scalar(value, Scalar::Int64);
    return values::make<values::Time>(type, static_cast<std::int64_t>(count.integer().value_or(0)));
  }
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

Runner::Loop Runner::loop_for(const Operands& inputs, const values::Values& outputs, const std::optional<Type>& dtype) {
  const eval::Ufunc& ufunc = *ufunc_;
  const std::vector<Signature>& signatures = ufunc.function->signatures;
  Loop loop{ufunc.function, dtypes_of(inputs, false)};
  std::optional<Type> result;
  if (signatures.empty()) {
    for (Type& type : loop.parameters) type = type.is_weak() ? type.scalar() : type;
  } else {
    std::optional<std::size_t> chosen = dtype ? eval::select_loop(ufunc, loop.parameters, dtype) : std::nullopt;
    if (!chosen) chosen = eval::select_loop(ufunc, loop.parameters);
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

Operand Runner::as_lines(const Site& site, Operand array, const Axes& axes) {
  array.view = moved_last(array.view, axes);
  if (!merged_last(array.view, axes.size())) array = staged(site, array, array.view.element);
  array.view = merged_last(array.view, axes.size()).value_or(array.view);
  return array;
}

void Runner::call_elementwise(const Site& site, const Loop& loop, Operands operands, values::Value& output,
                              const values::Value& where) {
  const std::optional<Operand> mask = mask_operand(where);
  if (mask) operands.push_back(*mask);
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
  if (!mask) return launcher_.map(site, loop.function, std::move(operands));
  const std::vector<bool> is_array = which_are_arrays(operands);
  launcher_.spread(site, operands, shape.size(),
                   [&](int rank) { return Recipe{masked_source(is_array, rank), loop.function}; });
}

values::Values Runner::call(const Site& site, const values::Values& inputs, values::Values outputs,
                            const Keywords& keywords) {
  const eval::Ufunc& ufunc = *ufunc_;
  if (inputs.size() != ufunc.inputs || outputs.size() > ufunc.outputs) {
    fail(ErrorKind::Type, "{}() takes {} and at most {}, but is given {} and {}", ufunc.function->name(),
         count_of(ufunc.inputs, "input"), count_of(ufunc.outputs, "output"), inputs.size(), outputs.size());
  }
  require_keywords_of_call(ufunc, keywords);
  outputs.resize(ufunc.outputs);
  Operands operands;
  operands.reserve(inputs.size() + outputs.size());
  std::ranges::transform(inputs, std::back_inserter(operands), input_operand);
  for (const std::size_t i : ufunc.writable_inputs) {
    if (!inputs[i].is<values::Array>())
      fail(ErrorKind::Type, "a writable input must be an array, not {}", inputs[i].describe());
    operands[i] = Operand(inputs[i]);
  }
  const Loop loop = loop_for(operands, outputs, keywords.dtype);
  for (std::size_t i = 0; keywords.dtype && i < outputs.size(); ++i) {
    const auto* const given = outputs[i].as<values::Array>();
    const bool is_given = given != nullptr && given->description().element == keywords.dtype;
    if (!is_given && eval::element_of(loop.parameters[inputs.size() + i]) != keywords.dtype) {
      fail(ErrorKind::Type, "the ufunc '{}' has no loop that gives the dtype {} for {}; cast the inputs, or pass out=",
           ufunc.function->name(), keywords.dtype->str(), to_string(dtypes_of(operands, false)));
    }
  }
  if (ufunc.kind == eval::Ufunc::Kind::Generalized) {
    call_generalized(site, loop, std::move(operands), outputs, keywords);
  } else {
    call_elementwise(site, loop, std::move(operands), outputs.front(), keywords.where);
  }
  return outputs;
}

values::Values Runner::outer(const Site& site, const values::Values& inputs, const values::Values& outputs,
                             const Keywords& keywords) {
  const std::string& name = ufunc_->function->name();
  if (ufunc_->kind == eval::Ufunc::Kind::Generalized)
    fail(ErrorKind::Type, "'{}' is a generalized ufunc, so it has no outer()", name);
  if (ufunc_->inputs != 2 || inputs.size() != 2)
    fail(ErrorKind::Value, "only a ufunc of two inputs has outer(), which '{}' is not", name);
  Operand left = array_operand(inputs.front());
  const Operand right = array_operand(inputs.back());
  const std::size_t rank = left.view.shape.size() + right.view.shape.size();
  left.view.shape.resize(rank, 1);
  left.view.strides.resize(rank, 0);
  // `left` keeps the memory.
  const values::Value column = values::make<values::Array>(left.view, std::shared_ptr<const void>(), left.on_device);
  return call(site, {column, right.value}, outputs, keywords);
}

values::Values Runner::apply(const Site& site, const values::Values& inputs, const values::Values& outputs,
                             const Keywords& keywords) {
  switch (ufunc_->kind) {
    case eval::Ufunc::Kind::Reduction: return {reduce(site, inputs.at(0), outputs.at(0), keywords)};
    case eval::Ufunc::Kind::Accumulation: return {accumulate(site, inputs.at(0), outputs.at(0), keywords)};
    case eval::Ufunc::Kind::Outer: return outer(site, inputs, outputs, keywords);
    default: return call(site, inputs, outputs, keywords);
  }
}

}  // namespace kukri::ufunc
