// Compares the functions that PTX declares with their definitions. nvJitLink only prints a mismatch, and links.
#pragma once

#include "compiler/toolkit/linker.hpp"

namespace kukri::toolkit {

/// Throws if a function that the first input declares has parameters of other sizes in another that is PTX.
void require_prototypes_match(std::span<const LinkInput> inputs);

/// A cubin records each function's prototype as the first of its inputs gave it. So two links of the same inputs, with
/// the kernel's PTX first and last, differ where a declaration does not match. Throws if they do.
void require_links_agree(std::string_view ptx, std::string_view kernel_first, std::string_view kernel_last);

}  // namespace kukri::toolkit
