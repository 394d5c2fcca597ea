#include "runtime/launch/stream_order.hpp"

#include "runtime/cuda/queries.hpp"

namespace kukri::rt {

void order_streams(Device& device, Stream earlier, Stream later) {
  if (earlier == later) return;
  // A graph cannot wait for work outside it, which has long finished when the graph is launched.
  if (device.info().target == Target::Cuda && cuda::is_capturing(earlier) != cuda::is_capturing(later)) return;
  const std::shared_ptr<void> event = device.create_event(false);
  device.record(event.get(), earlier);
  device.wait(later, event.get());
}

Stream stream_to_join(const Device& device, std::span<const Stream> producers, Stream given) {
  if (given != nullptr) return given;
  for (const Stream producer : producers) {
    if (producer != nullptr && device.info().target == Target::Cuda && cuda::is_capturing(producer)) return producer;
  }
  return nullptr;
}

}  // namespace kukri::rt
