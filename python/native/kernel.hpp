// The native half of kukri.cuda's Dispatcher.
#pragma once

#include "compiler/jit/kernel.hpp"
#include "python/native/binding.hpp"

namespace kukri::python {

class Kernel {
 public:
  explicit Kernel(const values::Value& function);
  ~Kernel();
  Kernel(const Kernel&) = delete;
  Kernel& operator=(const Kernel&) = delete;

  /// Throws if `self` was never initialised.
  static Kernel& of(nb::handle self);

  jit::Kernel& compiled() { return *compiled_; }
  /// Starts afresh with another function.
  void replace(const values::Value& function);
  /// Has its declared signatures compiled in the background, for each GPU that is in use or comes into use.
  void anticipate();
  /// Tells `self._specialized()` of a specialization, the first time that it is seen.
  void announce(nb::handle self, const rt::Specialization& specialization);

 private:
  std::unique_ptr<jit::Kernel> compiled_;
  std::vector<std::unique_ptr<jit::Kernel>> retired_;  // Another thread, or a CUDA graph, may still launch them.
  std::vector<const rt::Specialization*> announced_;
};

/// Call when a thread turns to a device. Needs the GIL.
void anticipate_kernels(rt::Device& device);

/// Each one's text, and whether it is only advice on performance.
using Warnings = std::vector<std::pair<std::string, bool>>;
Warnings render_warnings(const std::vector<Diagnostic>& diagnostics);

/// Adds the class of what `kernel[grid, block]` gives.
void bind_launcher(nb::module_& module);
/// The slot for `kernel[grid, block, stream, shared]`.
PyObject* configure(PyObject* self, PyObject* configuration) noexcept;
/// A launcher whose grid covers `tasks` threads. A block of 0 is chosen here.
nb::object cover(nb::handle self, std::int64_t tasks, std::int64_t block, nb::handle stream, std::int64_t shared_bytes);

}  // namespace kukri::python
