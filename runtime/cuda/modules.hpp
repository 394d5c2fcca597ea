// Handing a cubin or PTX to the driver. The context must be current.
#pragma once

#include <memory>

#include "runtime/cuda/driver.hpp"
#include "runtime/launch/image.hpp"

namespace kukri::rt::cuda {

using Library = std::shared_ptr<CUlib_st>;
using Module = std::shared_ptr<CUmod_st>;

/// Has the driver compile an image that lacks a cubin, without waiting for the GPU or holding up a launch. Null if
/// there is nothing to compile, or if this driver cannot do that.
Library compile_ahead(const KernelImage& image, const Era& era);

/// It waits for the GPU, as does dropping the result. `compiled` may be null.
Module load_module(const KernelImage& image, const Library& compiled, const Era& era);

/// The cubin that the driver's linker makes of PTX.
std::string assemble(const std::string& ptx);

}  // namespace kukri::rt::cuda
