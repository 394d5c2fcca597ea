// Describes kernels' entries as JSON, so that any language can launch their PTX through the driver.
#pragma once

#include "compiler/aot/parameters.hpp"

namespace kukri::aot {

struct Described {
  jit::Job job;
  rt::KernelImage image;  ///< Only its entry's name and what a launch must know are read, not its code.
};

std::string manifest(std::span<const Described> kernels, std::span<const std::string> architectures);

}  // namespace kukri::aot
