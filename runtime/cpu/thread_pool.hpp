// The operating-system threads that run blocks.
#pragma once

#include <functional>

#include "runtime/cpu/interrupts.hpp"

namespace kukri::rt::cpu {

/// The system's default follows `ulimit -s`, and is only 2 MiB where that is unlimited.
inline constexpr std::size_t kWorkerStackBytes = std::size_t{8} << 20;

/// 0 for a thread of the host's, and from 1 for the pool's.
int worker_number();

/// Calls `work`, which must not throw, on up to `workers` threads at once, the caller's among them, and waits for
/// them all. The calls share the work between themselves, so the caller's alone must be able to finish it.
void run_in_parallel(int workers, Interrupts& interrupts, const std::function<void()>& work);

}  // namespace kukri::rt::cpu
