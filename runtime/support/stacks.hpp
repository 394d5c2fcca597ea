// Threads with stacks of a chosen size, since the host's may be small. Both functions that start one throw an Error if
// they cannot.
#pragma once

#include <cstddef>
#include <functional>

namespace kukri::rt {

/// The bytes that are free on the caller's stack; 0 if that cannot be told, as on a fiber's.
std::size_t stack_left();

/// Runs `work` on a new thread and waits for it, passing on what it throws.
void run_on_stack(std::size_t bytes, const std::function<void()>& work);
/// Leaves `work`, which must not throw, running on a new thread.
void start_on_stack(std::size_t bytes, std::function<void()> work);

}  // namespace kukri::rt
