// Callables that have no name in the language. Generated source and the host program hand them over as globals.
#pragma once

#include "compiler/builtins/library/table.hpp"

namespace kukri::builtins {

struct Emitter final : values::Object {
  explicit Emitter(Emit emit) : emit(std::move(emit)) {}
  std::string describe() const override { return "a builtin of generated code"; }

  Emit emit;
};

/// A function whose implementation the host program picks by the arguments' types, as with Numba's `overload`.
struct Overloaded final : values::Object {
  using Choose = std::function<Val(Context&, const Vals&, const Keywords&)>;

  Overloaded(std::string name, Choose choose) : name(std::move(name)), choose(std::move(choose)) {}
  std::string describe() const override { return "the overloaded function '" + name + "'"; }

  std::string name;
  Choose choose;  ///< Gives the function to call.
};

}  // namespace kukri::builtins
