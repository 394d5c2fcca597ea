// Calling a value.
#pragma once

#include "compiler/builtins/library/table.hpp"

namespace kukri::builtins {

/// A context with the calls that need the checker: they check a function's body, or make control flow.
class Caller : public Context {
 public:
  using Context::Context;

  Val call(const Val& callee, const Vals& arguments) final;
  /// Absent unless `function` is a Python function, an inner function, a ufunc or a foreign function.
  virtual std::optional<Val> call_users_function(const values::Value& function, const Vals& arguments,
                                                 const Keywords& keywords) = 0;
};

Val call_value(Caller& c, const Val& callee, const Vals& arguments, const Keywords& keywords);

/// What `functools.partial` gives.
Val partial_of(const Val& callee, const Vals& arguments, const Keywords& keywords = {});
/// Calls with keywords where only a Context is at hand.
inline Val call_with(Context& c, const Val& callee, const Vals& arguments, const Keywords& keywords) {
  return c.call(partial_of(callee, {}, keywords), arguments);
}

/// The builtin with this path, with `self` as its first argument.
Val bound_method(Context& c, const std::string& path, const Val& self);

}  // namespace kukri::builtins
