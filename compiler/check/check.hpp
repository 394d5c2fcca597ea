// Types a function for given argument types, with all that it calls, and gives its IR.
#pragma once

#include "compiler/builtins/constant_table.hpp"
#include "compiler/eval/function.hpp"
#include "compiler/ir/ir.hpp"

namespace kukri::check {

struct Request {
  std::shared_ptr<eval::Function> function;
  Signature signature;
  bool as_kernel = true;
  /// These two apply to every function of the user's, whatever its own options.
  bool fastmath = false;
  bool weak_literals = false;
  /// What the Constant types among the parameters stand for.
  builtins::ConstantTable constants;
  /// Checks the indices of every function, the prelude's included.
  bool sanitize = false;
  /// For the user's functions that have no such option of their own.
  bool boundscheck = false;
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
Checked check(Request request);

/// Each function's source, with the types of what each line assigns.
std::string print_types(const std::vector<Typing>& typings);

}  // namespace kukri::check
