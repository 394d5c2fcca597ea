// Turns what is known of a launch into what the passes and the code generator may assume.
#pragma once

#include "compiler/analysis/ranges.hpp"
#include "compiler/passes/pointer_facts.hpp"
#include "runtime/launch/facts.hpp"

namespace kukri::passes {

using analysis::Assumptions;

/// For the entry.
Assumptions assumptions_from(const ir::Program& program, std::span<const Type> signature, const rt::Facts& facts);

/// One for each of the entry's parameters.
std::vector<PointerFacts> pointer_facts(const ir::Program& program, std::span<const Type> signature,
                                        const rt::Facts& facts);

}  // namespace kukri::passes
