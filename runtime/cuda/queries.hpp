// Questions that only a GPU can answer, for hosts that share it with other libraries.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

namespace kukri::rt::cuda {

/// `which` is a CUdevice_attribute.
int device_attribute(int ordinal, int which);
std::array<std::uint8_t, 16> device_uuid(int ordinal);

/// The device of the context that is current in this thread, whoever made it so.
std::optional<int> current_ordinal();

/// Whether work given to this stream goes into a graph instead of running.
bool is_capturing(void* stream);

}  // namespace kukri::rt::cuda
