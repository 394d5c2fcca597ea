// Applies a ufunc to arrays by NumPy's rules. The command and the Python package both go through it.
#pragma once

#include "compiler/eval/numba/ufunc.hpp"
#include "compiler/ufunc/axes.hpp"
#include "compiler/ufunc/launcher.hpp"

namespace kukri::ufunc {

/// NumPy's keywords. Each method reads those that NumPy's has.
struct Keywords {
  values::Value where = {};  ///< None stands for true.
  std::optional<values::Value> axis = {};
  values::Value axes = {};
  values::Value initial = {};
  std::optional<Type> dtype = {};
  bool keepdims = false;
};

/// Safe to use from many threads. A call returns once its work is queued; with a host array in it, once that is done.
/// It throws Error: Type for dtypes that do not suit, and Value for shapes.
class Runner {
 public:
  Runner(std::shared_ptr<const eval::Ufunc> ufunc, Options options)
      : ufunc_(std::move(ufunc)), launcher_(std::move(options)) {}

  const eval::Ufunc& ufunc() const { return *ufunc_; }
  /// Does what the ufunc's kind says: call(), outer(), reduce() or accumulate().
  values::Values apply(const Site& site, const values::Values& inputs, const values::Values& outputs,
                       const Keywords& keywords = {});

  // NumPy's methods. Each gives its outputs, and makes those that are missing or None.

  values::Values call(const Site& site, const values::Values& inputs, values::Values outputs,
                      const Keywords& keywords = {});
  values::Values outer(const Site& site, const values::Values& inputs, const values::Values& outputs,
                       const Keywords& keywords);
  /// A single result is an array of no axes.
  values::Value reduce(const Site& site, const values::Value& array, const values::Value& out,
                       const Keywords& keywords);
  values::Value accumulate(const Site& site, const values::Value& array, const values::Value& out,
                           const Keywords& keywords);
  values::Value reduceat(const Site& site, const values::Value& array, const values::Value& indices,
                         const values::Value& out, const Keywords& keywords);
  /// `indices` are for the array's first axes. `second` is None for a ufunc of one input.
  void at(const Site& site, const values::Value& array, const values::Values& indices, const values::Value& second);

  std::vector<Diagnostic> take_warnings() { return launcher_.take_warnings(); }

 private:
  /// The function to run for some inputs, and the dtype that it takes for each input and output.
  struct Loop {
    std::shared_ptr<values::Function> function;
    std::vector<Type> parameters;
  };

  Loop loop_for(const Operands& inputs, const values::Values& outputs, const std::optional<Type>& dtype = std::nullopt);
  Type result_of(const std::shared_ptr<values::Function>& function, const std::vector<Type>& parameters);
  void call_elementwise(const Site& site, const Loop& loop, Operands operands, values::Value& output,
                        const values::Value& where);
  void call_generalized(const Site& site, const Loop& loop, Operands operands, values::Values& outputs,
                        const Keywords& keywords);
  /// A copy on the device.
  Operand staged(const Site& site, const Operand& array, Type element);
  /// The array with these axes as its last one, in C order. It is a copy if it has to be.
  Operand as_lines(const Site& site, Operand array, const Axes& axes);
  /// The array that a method such as "reduce" is given.
  Operand folded_operand(const values::Value& array, std::string_view method) const;
  /// The function and the type of the total with which to fold it. The recipe has no source yet.
  Recipe folding(const Operand& input, const values::Value& out, std::optional<Type> dtype);
  /// What a reduction starts from, or None for its first element.
  values::Value start_of(const Keywords& keywords, Type total, bool is_empty, bool is_masked) const;
  void reduce_as_tree(const Site& site, Recipe recipe, const Operand& line, const Operand& initial, Operand out);

  std::shared_ptr<const eval::Ufunc> ufunc_;
  Launcher launcher_;
  rt::LongMutex inferring_;
  std::map<std::vector<Type>, Type> results_;
};

/// An input as an array or a single value: sequences become arrays, and host arrays of no axes become numbers.
Operand input_operand(const values::Value& value);
/// The same, but a single value becomes an array of no axes.
Operand array_operand(const values::Value& value);
/// An array of integers.
Operand index_operand(const values::Value& value);
/// An array of bools for a `where=`, or nothing if that selects every element.
std::optional<Operand> mask_operand(const values::Value& where);
bool any_on_device(const Operands& operands);
/// An output that the caller gave, which must be able to take values of this type.
Operand output_operand(const values::Value& value, Type result);
void require_shape(const Operand& output, const Shape& shape);
/// A number in a loop's type. For a duration, an integer counts its units. Throws if it does not fit.
values::Value converted_scalar(const values::Value& value, Type type);

}  // namespace kukri::ufunc
