// The native half of kukri.cuda._ufuncs.
#include "compiler/ufunc/runner.hpp"
#include "python/native/arrays.hpp"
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

/// Runs the method of this name in NumPy. Gives the number of blocks that it launched last.
std::int64_t run(Runner& self, const std::string& method, const Values& inputs, const Values& outputs,
                 const ufunc::Keywords& keywords, std::uintptr_t stream, const Addresses& producers,
                 nb::handle allocate) {
  std::int64_t launched = 0;
  ufunc::Site site = site_for(self, stream, allocate);
  site.observe_grid = [&](std::int64_t blocks) { launched = blocks; };
  run_in_order(site, producers, [&] {
    if (method == "__call__") {
      self.call(site, inputs, outputs, keywords);
    } else if (method == "outer") {
      self.outer(site, inputs, outputs, keywords);
    } else if (method == "reduce") {
      self.reduce(site, inputs.at(0), outputs.at(0), keywords);
    } else if (method == "accumulate") {
      self.accumulate(site, inputs.at(0), outputs.at(0), keywords);
    } else if (method == "reduceat") {
      self.reduceat(site, inputs.at(0), inputs.at(1), outputs.at(0), keywords);
    } else {
      // The inputs of at() are the second operand or None, and then the indices.
      const Value& second = inputs.at(0);
      self.at(site, outputs.at(0), {inputs.begin() + 1, inputs.end()}, second);
    }
  });
  return launched;
}

/// The usual call, with no Python code: one output, and DeviceNDArrays of the current device among numbers. Gives None,
/// having done nothing, for any other.
nb::object call_on_device(Runner& self, const nb::tuple& operands, nb::handle out, nb::handle stream) {
  const eval::Ufunc& ufunc = self.ufunc();
  if (ufunc.target == Target::Cpu || operands.size() != ufunc.inputs || ufunc.outputs != 1 ||
      !ufunc.writable_inputs.empty())
    return nb::none();
  rt::Device& device = current_device();
  bool has_array = false;
  // The caller keeps the arrays.
  const auto value_of = [&](nb::handle object) -> std::optional<Value> {
    const Array* const array = as_device_array(object);
    if (array == nullptr || array->device != &device || array->producer) return std::nullopt;
    has_array = true;
    return values::make<values::Array>(array->view, std::shared_ptr<const void>(), true);
  };
  Values inputs;
  inputs.reserve(operands.size());
  for (const nb::handle each : operands) {
    static nb::handle as_number;
    if (!as_number) as_number = helper("kukri.cuda._ufunc_calls", "as_number").release();
    std::optional<Value> value = value_of(each);
    if (!value) value = nb::cast<std::optional<Value>>(as_number(each));
    if (!value) return nb::none();
    inputs.push_back(std::move(*value));
  }
  const std::optional<Value> output = out.is_none() ? Value() : value_of(out);
  if (!output || !has_array) return nb::none();

  Array made{.device = &device};
  ufunc::Site site{device, stream_of(stream)};
  site.allocate = [&](Type element, const ufunc::Shape& shape, Layout layout) {
    made.view = rt::ArrayView::contiguous(nullptr, element, shape, layout);
    made.memory = Resource::allocation(device.allocate_in_order(made.view.bytes(), site.stream));
    made.view.data = reinterpret_cast<std::byte*>(made.memory.address());
    return values::make<values::Array>(made.view, std::shared_ptr<const void>(), true);
  };
  const std::vector<Diagnostic> warnings = without_gil([&] {
    self.call(site, inputs, {*output});
    return self.take_warnings();
  });
  if (!warnings.empty()) helper("kukri._advice", "from_compiler")(render_warnings(warnings));
  return out.is_none() ? wrap(std::move(made), stream) : nb::borrow(out);
}

Warnings take_warnings(Runner& self) { return render_warnings(self.take_warnings()); }

}  // namespace

void bind_ufuncs(nb::module_& module) {
  using ufunc::Keywords;
  nb::class_<Keywords>(module, "UfuncKeywords")
      .def(nb::init())
      .def_rw("where", &Keywords::where)
      .def_rw("axis", &Keywords::axis)
      .def_rw("axes", &Keywords::axes)
      .def_rw("initial", &Keywords::initial)
      .def_rw("dtype", &Keywords::dtype)
      .def_rw("keepdims", &Keywords::keepdims);
  nb::class_<Runner>(module, "Ufunc")
      .def("__init__", initialize)
      .def_prop_ro("inputs", [](const Runner& self) { return self.ufunc().inputs; })
      .def_prop_ro("outputs", [](const Runner& self) { return self.ufunc().outputs; })
      .def_prop_ro("writable_inputs", [](const Runner& self) { return self.ufunc().writable_inputs; })
      .def("run", run)
      .def("call_on_device", call_on_device, nb::arg(), nb::arg().none(), nb::arg().none())
      .def("take_warnings", take_warnings, WithoutGil());
}

}  // namespace kukri::python
