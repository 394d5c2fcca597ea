// Each thread's current device. On GPUs it is that of the current context, which other libraries read and set too.
#include "python/native/binding.hpp"
#include "python/native/devices.hpp"
#include "python/native/kernel.hpp"
#include "runtime/cuda/device.hpp"
#include "runtime/cuda/queries.hpp"
#include "runtime/launch/host_thread.hpp"

namespace kukri::python {
namespace {

using rt::Device;

struct Selection {
  Device* device = nullptr;
  rt::cuda::ContextHandle context = nullptr;  ///< The one that was current when a GPU was chosen.
};

thread_local Selection selected;
thread_local bool is_watched = false;

bool is_gpu(const Device* device) { return device != nullptr && device->info().target == Target::Cuda; }

/// Thread.join() may return before the system's thread has ended, but not before its Python state is cleared.
void watch_for_end_of_thread() {
  rt::HostThread& thread = rt::this_host_thread();
  if (is_watched && !thread.has_ended) return;
  using Kept = std::shared_ptr<rt::HostThread>;
  const nb::capsule watch(new Kept(thread.shared_from_this()), [](void* pointer) noexcept {
    const std::unique_ptr<Kept> kept(static_cast<Kept*>(pointer));
    (*kept)->has_ended = true;
  });
  nb::borrow<nb::dict>(PyThreadState_GetDict())["kukri"] = watch;
  is_watched = true;
  thread.has_ended = false;  // A thread that is not Python's gets a new state each time that it calls in.
}

void choose(Device* device) {
  Selection chosen{device};
  if (is_gpu(device)) {
    anticipate_kernels(*device);
    chosen.context = without_gil([&] { return rt::cuda::primary_context(device->info().ordinal); });
    rt::cuda::set_current_context(chosen.context);
  }
  selected = chosen;
}

/// What a `with` statement returns to.
struct Displaced {
  Selection selection;
  std::optional<rt::cuda::ContextHandle> context;
};

Displaced enter(Device& device) {
  Displaced displaced{selected, std::nullopt};
  if (is_gpu(&device)) displaced.context = rt::cuda::current_context();
  choose(&device);
  return displaced;
}

void leave(const Displaced& displaced) {
  if (displaced.context) rt::cuda::set_current_context(*displaced.context);
  selected = displaced.selection;
}

Device& open(std::optional<int> ordinal) {
  std::string note;
  Device* const device = without_gil([&] {
    note = rt::fallback_note(Target::Auto);
    if (!ordinal && rt::resolve_target(Target::Auto) == Target::Cuda) ordinal = rt::cuda::current_ordinal();
    return &rt::open_device(Target::Auto, ordinal.value_or(0));
  });
  static bool said = false;
  if (!note.empty() && !std::exchange(said, true)) PySys_FormatStderr("kukri: %s\n", note.c_str());
  return *device;
}

}  // namespace

Device& current_device() {
  watch_for_end_of_thread();
  if (selected.device == nullptr || (is_gpu(selected.device) && rt::cuda::current_context() != selected.context)) {
    Device* const device = &open(std::nullopt);
    anticipate_kernels(*device);
    selected = {device, is_gpu(device) ? rt::cuda::current_context() : nullptr};
  }
  return *selected.device;
}

void bind_selection(nb::module_& module) {
  rt::cuda::keep_current_gpu();
  const auto if_selected = [] { return selected.device != nullptr ? &current_device() : nullptr; };
  nb::class_<Displaced>(module, "Displaced").def("restore", leave);
  module.def("current_device", current_device, nb::rv_policy::reference);
  module.def("open_device", [](int ordinal) { return &open(ordinal); }, nb::rv_policy::reference);
  module.def("selected_device", if_selected, nb::rv_policy::reference);
  module.def("select_device", choose, nb::arg().none());
  module.def("enter_device", enter);
  module.def("device_count", [] { return rt::device_count(Target::Auto); }, WithoutGil());
}

}  // namespace kukri::python
