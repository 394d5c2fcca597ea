// The C API's streams and events.
#include "runtime/api/device.hpp"
#include "runtime/api/errors.hpp"

struct kukri_event {
  kukri::rt::Device& device;
  std::shared_ptr<void> event;
};

using namespace kukri;
using namespace kukri::api;

kukri_error* kukri_stream_create(kukri_device* device, void** stream) {
  return guarded([&] {
    void*& made = result(stream, "stream");
    const std::shared_ptr<void> created = device_of(device).create_stream();
    const std::lock_guard lock(device->mutex);
    device->streams[created.get()] = created;
    made = created.get();
  });
}

void kukri_stream_free(kukri_device* device, void* stream) {
  if (device == nullptr) return;
  decltype(device->streams)::node_type unused;  // It is dropped after the lock is released.
  const std::lock_guard lock(device->mutex);
  unused = device->streams.extract(stream);
}

kukri_error* kukri_stream_synchronize(kukri_device* device, void* stream) {
  return guarded([&] { device_of(device).synchronize_stream(stream); });
}

kukri_error* kukri_stream_wait(kukri_device* device, void* stream, kukri_event* event) {
  return guarded([&] {
    rt::Device& owner = device_of(device);
    if (required(event, "event")->device.info().target != owner.info().target)
      fail(ErrorKind::Value, "a stream of {} cannot wait for an event of {}", owner.info().name,
           event->device.info().name);
    owner.wait(stream, event->event.get());
  });
}

kukri_error* kukri_event_record(kukri_device* device, void* stream, kukri_event** event) {
  return guarded([&] {
    kukri_event*& made = result(event, "event");
    rt::Device& owner = device_of(device);
    const std::shared_ptr<void> created = owner.create_event(true);
    owner.record(created.get(), stream);
    made = new kukri_event{owner, created};
  });
}

void kukri_event_free(kukri_event* event) { delete event; }

kukri_error* kukri_event_is_done(kukri_event* event, std::int32_t* is_done) {
  return guarded(
      [&] { *required(is_done, "is_done") = required(event, "event")->device.is_done(event->event.get()) ? 1 : 0; });
}

kukri_error* kukri_event_synchronize(kukri_event* event) {
  return guarded([&] { required(event, "event")->device.synchronize_event(event->event.get()); });
}

kukri_error* kukri_event_elapsed(kukri_event* start, kukri_event* end, double* milliseconds) {
  return guarded([&] {
    rt::Device& owner = required(start, "start")->device;
    if (&required(end, "end")->device != &owner) fail(ErrorKind::Value, "the two events are of different devices");
    owner.synchronize_event(start->event.get());
    owner.synchronize_event(end->event.get());
    *required(milliseconds, "milliseconds") = owner.elapsed_ms(start->event.get(), end->event.get());
  });
}
