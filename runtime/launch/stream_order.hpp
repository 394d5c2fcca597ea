// Orders work in one stream with work in others, without making the host wait.
#pragma once

#include <span>

#include "runtime/launch/device.hpp"

namespace kukri::rt {

/// Makes what `later` is given from now on wait for what `earlier` has been given so far.
void order_streams(Device& device, Stream earlier, Stream later);

/// The stream for a launch whose arrays other libraries use in `producers`. The default stream cannot be captured, so
/// in its place comes a producer that is being captured into a graph.
Stream stream_to_join(const Device& device, std::span<const Stream> producers, Stream given);

/// Calls `queue`, whose work in `stream` then follows what the producers have been given, and precedes what they get.
template <class Queue>
void between_producers(Device& device, std::span<const Stream> producers, Stream stream, Queue queue) {
  for (const Stream producer : producers) order_streams(device, producer, stream);
  queue();
  for (const Stream producer : producers) order_streams(device, stream, producer);
}

}  // namespace kukri::rt
