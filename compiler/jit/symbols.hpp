// The names that a caller chooses for entries.
#pragma once

#include "compiler/codegen/codegen.hpp"
#include "runtime/support/fail.hpp"

namespace kukri::jit {

/// Whoever links an entry needs exactly the name that was asked for, so one that PTX cannot hold is refused.
inline void require_symbol(const std::string& name) {
  if (name.empty() || codegen::ptx_symbol(name) != name) fail(ErrorKind::Value, "'{}' cannot be a PTX symbol", name);
}

}  // namespace kukri::jit
