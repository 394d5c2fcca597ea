// The native half of kukri.cuda._ufuncs.
#include "compiler/ufunc/runner.hpp"
#include "python/native/binding.hpp"
#include "python/native/devices.hpp"
#include "python/native/kernel.hpp"
#include "runtime/launch/stream_order.hpp"
#include "runtime/support/fail.hpp"

namespace kukri::python {
namespace {

using ufunc::Runner;
using values::Value;
using values::Values;
using Addresses = std::vector<std::uintptr_t>;

/// `allocate(element, shape, is_fortran)` gives the Value of a new array. Needs the GIL.
ufunc::Site site_for(const Runner& runner, std::uintptr_t stream, nb::handle allocate) {
  rt::Device& device = runner.ufunc().target == Target::Cpu ? rt::open_device(Target::Cpu) : current_device();
  return {device, stream_at(stream), [allocate](Type element, const ufunc::Shape& shape, Layout layout) {
            const HeldGil gil;
            return nb::cast<Value>(allocate(element, shape, layout == Layout::F));
          }};
}

void initialize(Runner* self, const Value& value) {
  if (!value.is<eval::Ufunc>()) fail(ErrorKind::Type, "{} is not a ufunc", value.describe());
  new (self) Runner(value.share<eval::Ufunc>(), {});
}

/// Needs the GIL, and releases it. `producers` are the streams in which other libraries use the operands' memory.
template <class Work>
void run_in_order(const ufunc::Site& site, const Addresses& producers, Work work) {
  std::vector<rt::Stream> streams;
  for (const std::uintptr_t producer : producers) streams.push_back(stream_at(producer));
  const ReleasedGil released;
  rt::between_producers(site.device, streams, site.stream, work);
}

/// Gives the number of blocks that it launched.
std::int64_t call(Runner& self, const Values& inputs, const Values& outputs, std::uintptr_t stream,
                  const Addresses& producers, nb::handle allocate) {
  std::int64_t launched = 0;
  ufunc::Site site = site_for(self, stream, allocate);
  site.observe_grid = [&](std::int64_t blocks) { launched = blocks; };
  run_in_order(site, producers, [&] { self.call(site, inputs, outputs); });
  return launched;
}

void reduce(Runner& self, const Value& array, const Value& axis, const Value& initial, const Value& out,
            std::uintptr_t stream, const Addresses& producers, nb::handle allocate) {
  const ufunc::Site site = site_for(self, stream, allocate);
  run_in_order(site, producers, [&] { self.reduce(site, array, axis, initial, out); });
}

Warnings take_warnings(Runner& self) { return render_warnings(self.take_warnings()); }

}  // namespace

void bind_ufuncs(nb::module_& module) {
  nb::class_<Runner>(module, "Ufunc")
      .def("__init__", initialize)
      .def_prop_ro("inputs", [](const Runner& self) { return self.ufunc().inputs; })
      .def_prop_ro("outputs", [](const Runner& self) { return self.ufunc().outputs; })
      .def_prop_ro("writable_inputs", [](const Runner& self) { return self.ufunc().writable_inputs; })
      .def("call", call)
      .def("reduce", reduce)
      .def("take_warnings", take_warnings, WithoutGil());
}

}  // namespace kukri::python
