// Types a function for given argument types, with all that it calls, and gives its IR.
#pragma once

#include "compiler/builtins/semantics/constant_table.hpp"
#include "compiler/ir/ir.hpp"
#include "compiler/values/function.hpp"
#include "runtime/launch/pins.hpp"

namespace kukri::check {

struct Request {
  std::shared_ptr<values::Function> function;
  Signature signature;
  bool as_kernel = true;
  /// For every function of the user's. `sanitize` checks the prelude's indices too.
  Options options;
  /// What the Constant types among the parameters stand for.
  builtins::ConstantTable constants;
  rt::Pins pins = {};
};

/// The types inferred in one function, for one set of argument types.
struct Typing {
  struct Variable {
    std::string name;
    Type type;
    Span span;  ///< Where it is assigned.
  };

  std::string name;
  Span span;
  Signature signature;
  std::vector<Variable> variables;
};

struct Checked {
  ir::Program program;
  Type result;
  std::vector<Typing> typings;  ///< The user's functions, callees first.
  std::vector<Diagnostic> warnings;
};

/// Throws CompileError with every error that it finds. Call it on the large stack.
Checked check(const Request& request);

/// Whether one of the errors is that something is not known at compile time.
bool wants_constants(const CompileError& error);

/// Each function's source, with the types of what each line assigns.
std::string print_types(const std::vector<Typing>& typings);

}  // namespace kukri::check
