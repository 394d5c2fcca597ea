// What sanitized code goes through besides the usual passes. Its indices are checked from the start: see
// builtins/semantics/checks.hpp.
#pragma once

#include "compiler/ir/ir.hpp"
#include "compiler/passes/pointer_facts.hpp"

namespace kukri::passes {

/// After inlining, gives each copy of a builtin's exception the line of its own call.
void place_failures(ir::Program& program);

/// Makes a CPU kernel call the hooks of runtime/cpu/sanitizer/hooks.hpp. It must be the last pass that adds failure
/// sites. `pointers` is empty, or says which of the entry's arrays nothing writes, so that they need no watching.
void call_sanitizer(ir::Program& program, std::span<const PointerFacts> pointers);

}  // namespace kukri::passes
