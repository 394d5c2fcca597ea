// Functions of the host's that take their turn in a GPU's stream.
#pragma once

#include <functional>

#include "runtime/cuda/driver_api.hpp"

namespace kukri::rt::cuda {

/// See Device::add_callback(). The stream's context must be current.
void add_callback(StreamHandle stream, std::function<void(int)> callback);

/// For a stream that is being captured. The function must neither throw nor call the driver. It is called on any
/// thread, once the graph, its copies and their launches have all ended.
void call_when_graph_ends(StreamHandle stream, std::function<void()> function);

/// Whether this thread is running a stream's callback. Its stream waits for it, so it must not wait for the GPU.
bool is_in_callback();
/// Whether one is queued or running.
bool has_callbacks();

}  // namespace kukri::rt::cuda
