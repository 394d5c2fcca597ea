// A thread of the program that launches kernels, as far as the runtime has to know it.
#pragma once

#include <atomic>
#include <memory>

namespace kukri::rt {

/// It outlives its thread for as long as the thread's launches are remembered.
struct HostThread : std::enable_shared_from_this<HostThread> {
  std::atomic<bool> has_ended = false;
};

HostThread& this_host_thread();

}  // namespace kukri::rt
