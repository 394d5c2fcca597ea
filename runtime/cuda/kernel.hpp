// A kernel that the driver has loaded, and its launches.
#pragma once

#include "runtime/cuda/failures.hpp"
#include "runtime/cuda/holdings.hpp"
#include "runtime/cuda/modules.hpp"

namespace kukri::rt::cuda {

/// The context must be current. `compiled` is as for load_module().
std::unique_ptr<LoadedKernel> load_kernel(std::shared_ptr<const KernelImage> image, const Library& compiled,
                                          const DeviceInfo& device, Holdings& holdings, Failures& failures);

}  // namespace kukri::rt::cuda
