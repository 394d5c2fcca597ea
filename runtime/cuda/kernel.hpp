// Loading PTX through the driver, and launching it.
#pragma once

#include "runtime/cuda/failures.hpp"

namespace kukri::rt::cuda {

std::unique_ptr<LoadedKernel> load_kernel(std::shared_ptr<const KernelImage> image, const DeviceInfo& device,
                                          ContextHandle context, Failures& failures);

}  // namespace kukri::rt::cuda
