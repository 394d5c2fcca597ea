// NVIDIA GPUs, each through its primary context or through one of the host's.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "runtime/cuda/driver.hpp"
#include "runtime/launch/device.hpp"

namespace kukri::rt::cuda {

int device_count();
Device& open_device(int ordinal);
/// Those that open_device() has given.
std::vector<Device*> open_devices();
/// A new device that works in the host's context. Like the others, it lives as long as the process.
Device& adopt_context(ContextHandle context);
/// It is made at the first call.
ContextHandle primary_context(int ordinal);
/// The GPU whose own memory this is; none for pinned, managed or unknown memory.
std::optional<int> ordinal_of(const void* address);

/// Runs a driver call that frees something, from a destructor. It can fail only in a context that is already lost
/// or at exit; then the resource is gone with the context, and the next checked call reports the cause.
/// A stream's callback cannot wait for the GPU, so there the call is left to another thread.
void release(const Era& era, const std::function<void(const Driver&)>& call) noexcept;

}  // namespace kukri::rt::cuda
