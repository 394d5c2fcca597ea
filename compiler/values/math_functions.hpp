// The functions of Python's math module: one table for the evaluator, the checker and both targets.
//
// A new function of one real number needs a line in the table with a `library_name`, and that function in
// runtime/cpu/library. Kernels then have it on both targets, the evaluator has it if the line gives `unary`, and
// both have its NumPy ufunc if the line names one.
#pragma once

#include <complex>
#include <span>
#include <string_view>
#include <vector>

namespace kukri::values {

struct MathFunction {
  enum Trait : unsigned {
    kFastForm = 1,      ///< Under `fastmath`, a float32 goes to the library's `fast_<library_name>f`.
    kKeepsHalf = 2,     ///< A 16-bit float gives a result of its own type.
    kInCmath = 4,       ///< Its ufunc takes a complex number to cmath's function of this name.
    kComplexUfunc = 8,  ///< Its ufunc takes a complex number to the function of this name in prelude/complex_math.py.
  };

  bool has(Trait trait) const { return (traits & trait) != 0; }
  bool is_in_kernels() const { return !parameters.empty(); }
  /// `numpy_names`, one by one.
  std::vector<std::string_view> ufuncs() const;

  std::string_view name;
  /// As a builtin's entry has them. Both are empty for a function that kernels lack.
  std::string_view parameters = {}, doc = {};
  /// The float64 function in libdevice and in the CPU's library; the float32 one adds an "f". It is empty where the
  /// checker emits instructions instead.
  std::string_view library_name = {};
  /// The ufuncs, separated by spaces, that compute the same after converting their arguments to one float type.
  std::string_view numpy_names = {};
  unsigned traits = 0;
  /// For the evaluator. Without these it has code of its own for the function, or cannot run it.
  double (*unary)(double) = nullptr;
  double (*binary)(double, double) = nullptr;
  std::complex<double> (*complex)(const std::complex<double>&) = nullptr;
};

std::span<const MathFunction> math_functions();
/// Null if the table lacks it.
const MathFunction* find_math_function(std::string_view name);

}  // namespace kukri::values
