// NumPy warns of overflow, underflow, division by zero and invalid operations, and a file can have it raise instead.
// The evaluator does not track those settings. Once they may have been made, an operation that meets one is unknown.
#pragma once

#include "compiler/eval/model.hpp"

namespace kukri::eval {

struct PossibleArguments;

/// Whether the library's function or object can change how NumPy's errors or Python's warnings are handled.
bool controls_errors(std::string_view path);
/// Whether this call of such a function may turn any of them into an exception or a callback.
bool may_make_errors_raise(std::string_view path, const PossibleArguments& arguments);

/// For what NumPy may warn of, where the processor's own flags would not show it.
void note_float_error();
/// Notes an error if the value overflows or underflows in this float or complex type.
void note_narrowing(double value, Scalar type);

/// Sees the errors in this thread while it lives, except those that an inner one sees.
class FloatErrorWatch {
 public:
  FloatErrorWatch();
  ~FloatErrorWatch();
  FloatErrorWatch(const FloatErrorWatch&) = delete;
  FloatErrorWatch& operator=(const FloatErrorWatch&) = delete;

  static bool has_seen_any();

 private:
  bool outer_has_seen_any_;
};

}  // namespace kukri::eval
