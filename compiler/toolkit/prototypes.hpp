// Compares the functions that PTX declares with their definitions. nvJitLink only prints a mismatch, and links.
#pragma once

#include "compiler/toolkit/linker.hpp"

namespace kukri::toolkit {

/// Throws if a function that the first input declares has parameters of other sizes in another that is PTX.
void require_prototypes_match(std::span<const LinkInput> inputs);

}  // namespace kukri::toolkit
