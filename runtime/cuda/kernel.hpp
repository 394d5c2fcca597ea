// Loading a cubin or PTX through the driver, and launching it.
#pragma once

#include "runtime/cuda/failures.hpp"

namespace kukri::rt::cuda {

std::unique_ptr<LoadedKernel> load_kernel(std::shared_ptr<const KernelImage> image, const DeviceInfo& device,
                                          ContextHandle context, Failures& failures);

/// The cubin that the driver's linker makes of PTX.
std::string assemble_in_current_context(const std::string& ptx);

}  // namespace kukri::rt::cuda
