// Between DLPack's description of an array and ours.
#pragma once

#include <dlpack/dlpack.h>

#include <array>

#include "runtime/arrays/array_ref.hpp"

static_assert(DLPACK_MAJOR_VERSION == 1 && DLPACK_MINOR_VERSION >= 2, "kukri needs DLPack 1.2 or a later 1.x");

namespace kukri::rt::dlpack {

DLDataType dtype_of(Scalar scalar);
/// Throws if kernels have no such type.
Scalar scalar_of(DLDataType dtype);

/// Room for an array's extents, or its strides.
using Axes = std::array<std::int64_t, kMaxRank>;

/// Throws if the tensor is malformed. The result points to the tensor's shape, and into `byte_strides`.
ArrayRef array_of(const DLTensor& tensor, Axes& byte_strides);

}  // namespace kukri::rt::dlpack
