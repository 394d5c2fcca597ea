// Copies between arrays of any strides, in host memory and on any device. Some take a kernel.
#pragma once

#include "runtime/arrays/array_view.hpp"
#include "runtime/launch/device.hpp"

namespace kukri::ufunc {

struct LocatedArray {
  rt::ArrayView view;
  rt::Device* device = nullptr;  ///< Null for host memory.
};

/// The arrays have one shape and one size of element, and may overlap. At least one is on a device. The copy is only
/// queued where its layouts allow. It has finished with a host source when it returns, unless that is pinned.
void copy_array(const LocatedArray& to, const LocatedArray& from, rt::Stream stream);

/// Queues a copy that converts each number as a store in a kernel does. The arrays have one shape, are both on the
/// device, and do not overlap.
void convert_array(rt::Device& device, const rt::ArrayView& to, const rt::ArrayView& from, rt::Stream stream);

}  // namespace kukri::ufunc
