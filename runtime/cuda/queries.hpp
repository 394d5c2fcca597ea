// Questions that only a GPU can answer, for hosts that share it with other libraries.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "runtime/cuda/driver_api.hpp"

namespace kukri::rt::cuda {

/// `which` is a CUdevice_attribute.
int device_attribute(int ordinal, int which);
std::array<std::uint8_t, 16> device_uuid(int ordinal);

/// This thread's; null for none.
ContextHandle current_context();
void set_current_context(ContextHandle context);

/// The device of the context that is current in this thread, whoever made it so.
std::optional<int> current_ordinal();

/// For a stream that is not a default one.
ContextHandle context_of(void* stream);

/// What the driver knows of an address.
struct Place {
  std::optional<int> ordinal;  ///< Of the GPU whose own memory it is.
  bool is_pageable = false;    ///< It is neither that, nor pinned, nor managed.
};
Place place_of(const void* address);

/// Whether work given to this stream goes into a graph instead of running.
bool is_capturing(void* stream);

}  // namespace kukri::rt::cuda
