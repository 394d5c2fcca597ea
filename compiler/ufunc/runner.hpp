// Applies a ufunc to arrays by NumPy's rules. The command and the Python package both go through it.
#pragma once

#include "compiler/eval/numba/ufunc.hpp"
#include "compiler/ufunc/launcher.hpp"

namespace kukri::ufunc {

/// Safe to use from many threads. A call returns once its work is queued; with a host array in it, once that is done.
/// It throws Error: Type for dtypes that do not suit, and Value for shapes.
class Runner {
 public:
  Runner(std::shared_ptr<const eval::Ufunc> ufunc, Options options)
      : ufunc_(std::move(ufunc)), launcher_(std::move(options)) {}

  const eval::Ufunc& ufunc() const { return *ufunc_; }
  /// Gives the outputs. Those that are missing or None are made.
  values::Values call(const Site& site, const values::Values& inputs, values::Values outputs);
  /// Along one axis, or all if it is None. `initial` and `out` may be None. A single result is an array of no axes.
  values::Value reduce(const Site& site, const values::Value& array, const values::Value& axis,
                       const values::Value& initial, const values::Value& out);
  std::vector<Diagnostic> take_warnings() { return launcher_.take_warnings(); }

 private:
  /// The function to run for some inputs, and the dtype that it takes for each input and output.
  struct Loop {
    std::shared_ptr<values::Function> function;
    std::vector<Type> parameters;
  };

  Loop loop_for(const Operands& inputs, const values::Values& outputs);
  Type result_of(const std::shared_ptr<values::Function>& function, const std::vector<Type>& parameters);
  void call_elementwise(const Site& site, const Loop& loop, Operands operands, values::Value& output);
  void call_generalized(const Site& site, const Loop& loop, Operands operands, values::Values& outputs);
  /// A copy on the device.
  Operand staged(const Site& site, const Operand& array, Type element);
  void reduce_as_tree(const Site& site, Recipe recipe, const Operand& line, const Operand& initial, Operand out);

  std::shared_ptr<const eval::Ufunc> ufunc_;
  Launcher launcher_;
  rt::LongMutex inferring_;
  std::map<std::vector<Type>, Type> results_;
};

/// An input as an array or a single value: sequences become arrays, and host arrays of no axes become numbers.
Operand input_operand(const values::Value& value);
/// An output that the caller gave, which must be able to take values of this type.
Operand output_operand(const values::Value& value, Type result);
void require_shape(const Operand& output, const Shape& shape);
/// A Python number in a loop's type. Throws if it does not fit.
values::Value converted_scalar(const values::Value& value, Type type);

}  // namespace kukri::ufunc
