// A builtin that has no name in the language. Source that kukri generates is handed one as a global.
#pragma once

#include "compiler/builtins/table.hpp"

namespace kukri::builtins {

struct Emitter final : eval::Object {
  explicit Emitter(Emit emit) : emit(std::move(emit)) {}
  std::string describe() const override { return "a builtin of generated code"; }

  Emit emit;
};

}  // namespace kukri::builtins
