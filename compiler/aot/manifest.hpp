// Describes kernels' entries as JSON, so that any language can launch their PTX through the driver.
#pragma once

#include "compiler/aot/jobs.hpp"
#include "compiler/aot/parameters.hpp"

namespace kukri::aot {

struct Described {
  jit::Job job;
  rt::KernelImage image;  ///< Only its entry's name and what a launch must know are read, not its code.
  std::optional<Reduction> reduction = {};
};

/// Throws if the code holds an address in this process.
void require_portable(const jit::Compilation& compiled);

/// `is_bare` is for PTX or a cubin, whose entries share one numbering of their places that can raise.
std::string manifest(std::span<const Described> kernels, std::span<const std::string> architectures, bool is_bare);

}  // namespace kukri::aot
