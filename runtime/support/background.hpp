// Threads for work that no launch waits for. Exit and fork wait for the jobs in hand, and start no others.
#pragma once

#include <cstdint>
#include <functional>

namespace kukri::rt {

/// Jobs start in this order.
enum class Urgency : std::uint8_t { High, Usual, Low };

/// Queues a job. It may never run, and what it throws is lost.
void run_in_background(const void* owner, std::function<void()> job, Urgency urgency = Urgency::Usual);
void await_urgent_jobs();
/// Returns when none of the owner's jobs is running or will run.
void await_background(const void* owner);
/// The same, but the queued ones are dropped.
void cancel_background(const void* owner);

/// For a host that exits while its other threads run on, as Python does, since exit() destroys LLVM's static objects.
/// It ends the background work, and then waits for compilations and holds back new ones, as a fork does.
void prepare_exit();

}  // namespace kukri::rt
