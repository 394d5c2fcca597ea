// What kukri/_exit.py needs to report the exceptions that nothing has waited for.
#include <chrono>
#include <cstdlib>
#include <thread>

#include "python/native/binding.hpp"
#include "runtime/cuda/device.hpp"
#include "runtime/cuda/driver.hpp"

namespace kukri::python {
namespace {

/// A kernel that may wait could be waiting for something that the program will now never do.
constexpr std::chrono::seconds kPatience{5};

void gather(rt::Device& device, std::vector<std::exception_ptr>& unheard) {
  const auto deadline = std::chrono::steady_clock::now() + kPatience;
  while (device.has_waiting_launch() && std::chrono::steady_clock::now() < deadline)
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  // A daemon thread may go on launching kernels that raise.
  for (std::uint32_t count = 0; count < rt::kOrigins; ++count) {
    const bool knew_of_fault = rt::cuda::has_reported_fault();
    try {
      return device.drain(!device.has_waiting_launch());
    } catch (const rt::KernelError&) {
      unheard.push_back(std::current_exception());
    } catch (const Error&) {
      // Otherwise the device is gone, through a fork, a reset or a fault that has been told.
      if (rt::cuda::has_reported_fault() && !knew_of_fault) unheard.push_back(std::current_exception());
      return;
    }
  }
}

nb::list unheard_exceptions() {
  std::vector<std::exception_ptr> unheard;
  without_gil([&] {
    gather(rt::open_device(Target::Cpu), unheard);
    for (rt::Device* const gpu : rt::cuda::open_devices()) gather(*gpu, unheard);
  });
  nb::list errors;
  for (const std::exception_ptr& each : unheard) {
    try {
      std::rethrow_exception(each);
    } catch (const Error&) {
      set_python_error();
      errors.append(nb::python_error().value());
    }
  }
  return errors;
}

/// Python's exit handlers cannot change the status. glibc lets its own call exit(), which then runs those that remain.
void fail_at_exit() {
  const auto replace_success = [](int status, void*) {
    if (status == 0) std::exit(1);
  };
  on_exit(replace_success, nullptr);
}

}  // namespace

void bind_exit(nb::module_& module) {
  module.def("unheard_exceptions", unheard_exceptions);
  module.def("fail_at_exit", fail_at_exit);
}

}  // namespace kukri::python
