#include "python/native/devices.hpp"

#include <sys/uio.h>
#include <unistd.h>

#include <utility>

#include "python/native/binding.hpp"
#include "runtime/cpu/interrupts.hpp"
#include "runtime/cuda/device.hpp"
#include "runtime/cuda/ipc.hpp"
#include "runtime/cuda/queries.hpp"
#include "runtime/launch/stream_order.hpp"
#include "runtime/support/background.hpp"
#include "runtime/support/fail.hpp"
#include "runtime/support/fork.hpp"

namespace kukri::python {
namespace {

using Address = std::uintptr_t;
using Extents = std::vector<std::int64_t>;
using rt::Device;

/// What defer_cleanup() holds. The GIL guards it.
struct Deferred {
  static Deferred& get() {
    static auto* const deferred = new Deferred;
    return *deferred;
  }

  int depth = 0;
  std::vector<std::shared_ptr<void>> memory;
};

void defer_cleanup(bool begins) {
  Deferred& deferred = Deferred::get();
  deferred.depth += begins ? 1 : -1;
  if (deferred.depth > 0) return;
  std::vector<std::shared_ptr<void>> memory = std::exchange(deferred.memory, {});
  without_gil([&] { memory.clear(); });
}

void* at(Address address) { return reinterpret_cast<void*>(address); }

/// False for a GPU's memory, which would end the process if a CPU kernel touched it.
bool is_host_memory(Address address) {
  char byte = 0;
  const iovec to{&byte, 1};
  const iovec from{at(address), 1};
  return process_vm_readv(getpid(), &to, 1, &from, 1, 0) == 1 || errno != EFAULT;
}

/// Null unless there is a choice of GPUs, and the memory is one's own.
Device* holder_of(Address address) {
  if (rt::cuda::device_count() < 2) return nullptr;
  const std::optional<int> ordinal = rt::cuda::ordinal_of(at(address));
  return ordinal ? &rt::cuda::open_device(*ordinal) : nullptr;
}

void add_callback(Device& device, Address stream, nb::handle callback) {
  const auto call = [held = hold(callback)](int status) {
    if (Py_IsInitialized() == 0) return;
    const HeldGil gil;
    PyObject* const result = PyObject_CallFunction(held.get(), "i", status);
    if (result == nullptr) PyErr_WriteUnraisable(held.get());
    Py_XDECREF(result);
  };
  without_gil([&] { device.add_callback(stream_at(stream), call); });
}

void run_signal_handlers() {
  const HeldGil gil;
  if (PyErr_CheckSignals() != 0) throw nb::python_error();
}

void bind_description(nb::class_<Device>& device) {
  device.def_prop_ro("is_gpu", [](Device& self) { return self.info().target == Target::Cuda; })
      .def_prop_ro("ordinal", [](Device& self) { return self.info().ordinal; })
      .def_prop_ro("name", [](Device& self) { return self.info().name; })
      .def_prop_ro("architecture", [](Device& self) { return self.info().architecture; })
      .def_prop_ro("driver_version", [](Device& self) { return self.info().driver_version; })
      .def_prop_ro("processors", [](Device& self) { return self.info().processors; })
      .def_prop_ro("limits",
                   [](Device& self) {
                     const rt::DeviceInfo& info = self.info();
                     return Extents{info.max_threads, info.max_block.x, info.max_block.y, info.max_block.z,
                                    info.max_grid.x,  info.max_grid.y,  info.max_grid.z,  info.max_shared_bytes};
                   })
      .def("attribute", [](Device& self, int which) { return rt::cuda::device_attribute(self.info().ordinal, which); })
      .def("uuid", [](Device& self) {
        const auto bytes = rt::cuda::device_uuid(self.info().ordinal);
        return nb::bytes(bytes.data(), bytes.size());
      });
}

void bind_memory(nb::class_<Device>& device) {
  const auto info = [](Device& self) {
    const rt::MemoryInfo memory = self.memory_info();
    return std::pair(memory.free, memory.total);
  };
  const auto allocate = [](Device& self, std::size_t bytes, int kind) {
    return Resource::allocation(self.allocate(bytes, static_cast<rt::MemoryKind>(kind)));
  };
  const auto allocate_in_order = [](Device& self, std::size_t bytes, Address stream) {
    return Resource::allocation(self.allocate_in_order(bytes, stream_at(stream)));
  };
  const auto expose = [](Device& self, Address address) { self.expose(at(address)); };
  const auto pin = [](Device& self, Address host, std::size_t bytes) { return Resource(self.pin(at(host), bytes)); };
  const auto copy = [](Device& self, Address to, Address from, std::size_t bytes, Address stream) {
    self.copy(at(to), at(from), bytes, stream_at(stream));
  };
  device.def("memory_info", info, WithoutGil())
      .def("allocate", allocate, WithoutGil())
      .def("allocate_in_order", allocate_in_order, WithoutGil())
      .def("expose", expose, WithoutGil())
      .def("trim", &Device::trim, WithoutGil())
      .def("pin", pin, WithoutGil())
      .def("copy", copy, WithoutGil());
}

void bind_sharing(nb::class_<Device>& device) {
  device.def("export_memory", [](Device& self, Address address) {
    const rt::cuda::Exported exported = rt::cuda::export_memory(self.info().ordinal, at(address));
    return std::pair(nb::bytes(exported.handle.data(), exported.handle.size()), exported.offset);
  });
  device.def("import_memory", [](Device& self, const nb::bytes& bytes) {
    rt::cuda::IpcHandle handle;
    if (bytes.size() != handle.size())
      fail(ErrorKind::Value, "an IPC handle has {} bytes, not {}", handle.size(), bytes.size());
    std::copy_n(bytes.c_str(), handle.size(), handle.begin());
    rt::cuda::Imported imported = without_gil([&] { return rt::cuda::import_memory(self.info().ordinal, handle); });
    return nb::make_tuple(Resource(std::move(imported.memory)), imported.size);
  });
}

void bind_streams(nb::class_<Device>& device) {
  const auto record = [](Device& self, Address event, Address stream) { self.record(at(event), stream_at(stream)); };
  const auto wait = [](Device& self, Address stream, Address event) { self.wait(stream_at(stream), at(event)); };
  const auto order = [](Device& self, Address earlier, Address later) {
    rt::order_streams(self, stream_at(earlier), stream_at(later));
  };
  const auto finish_stream = [](Device& self, Address stream) { self.synchronize_stream(stream_at(stream)); };
  const auto finish_event = [](Device& self, Address event) { self.synchronize_event(at(event)); };
  const auto report_stream = [](Device& self, Address stream) { self.report_stream(stream_at(stream)); };
  // A callback may be waiting for the GIL, and any call of the driver for that callback.
  device.def(
            "create_stream", [](Device& self) { return Resource(self.create_stream()); }, WithoutGil())
      .def(
          "create_event", [](Device& self, bool timing) { return Resource(self.create_event(timing)); }, WithoutGil())
      .def("add_callback", add_callback)
      .def("record", record, WithoutGil())
      .def("wait", wait, WithoutGil())
      .def("order", order, WithoutGil())
      .def(
          "is_done", [](Device& self, Address event) { return self.is_done(at(event)); }, WithoutGil())
      .def(
          "elapsed_ms", [](Device& self, Address start, Address end) { return self.elapsed_ms(at(start), at(end)); },
          WithoutGil())
      .def("synchronize", &Device::synchronize, WithoutGil())
      .def("synchronize_stream", finish_stream, WithoutGil())
      .def("synchronize_event", finish_event, WithoutGil())
      .def("report_stream", report_stream, WithoutGil());
}

}  // namespace

Resource Resource::allocation(std::shared_ptr<void> memory) {
  Resource made(std::move(memory));
  made.is_allocation_ = true;
  return made;
}

Resource::~Resource() {
  if (owned_.use_count() != 1 || PyGILState_Check() == 0) return;
  if (is_allocation_ && Deferred::get().depth > 0) {
    Deferred::get().memory.push_back(std::move(owned_));
    return;
  }
  // A callback may be waiting for the GIL, and any call of the driver for that callback.
  const ReleasedGil released;
  owned_.reset();
}

rt::Stream stream_of(nb::handle object) {
  if (object.is_none() || (PyLong_CheckExact(object.ptr()) && PyObject_Not(object.ptr()) == 1)) return nullptr;
  if (const Stream* own = nullptr; nb::try_cast(object, own, false)) return stream_at(own->address);
  return stream_at(nb::cast<std::uintptr_t>(helper("kukri.cuda._streams", "stream_address")(object)));
}

void bind_devices(nb::module_& module) {
  nb::class_<Resource>(module, "Resource").def_prop_ro("address", &Resource::address);
  nb::class_<Stream>(module, "Stream").def(nb::init<Address>()).def_ro("_address", &Stream::address);
  nb::class_<Device> device(module, "Device");
  bind_description(device);
  bind_memory(device);
  bind_sharing(device);
  bind_streams(device);
  module.def("holder_of", holder_of, nb::rv_policy::reference, WithoutGil());
  module.def("defer_cleanup", defer_cleanup);
  module.def("deferred_count", [] { return Deferred::get().memory.size(); });
  module.def("is_host_memory", is_host_memory);
  module.def("allow_interrupts", [](pthread_t thread) { rt::cpu::allow_interrupts(thread, run_signal_handlers); });
  module.def("prepare_fork", rt::prepare_fork, WithoutGil());
  module.def("cancel_fork", rt::cancel_fork);
  module.def("prepare_exit", rt::prepare_exit, WithoutGil());
}

}  // namespace kukri::python
