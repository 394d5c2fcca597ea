// `kernel[grid, block](arguments)`, written against Python's own API because every call counts.
#include <Python.h>
#include <structmember.h>

#include "python/native/kernel.hpp"
#include "python/native/packer.hpp"
#include "runtime/launch/rehearsal.hpp"
#include "runtime/launch/stream_order.hpp"
#include "runtime/support/coded_error.hpp"

namespace kukri::python {
namespace {

constexpr std::int64_t kGridIsGiven = -1;
/// It fits at any register count. Asking the driver for the best size would mean compiling the general variant too.
constexpr std::int64_t kUsualBlock = 256;

struct Launcher {
  PyObject head;
  vectorcallfunc call;
  PyObject* dispatcher;
  PyObject* stream;
  Launch launch;
  std::int64_t tasks;             ///< For forall().
  PyObject* callbacks = nullptr;  ///< A list, made when it is first asked for.
};

constexpr const char* kRarely = "kukri.cuda._launches";

PyTypeObject* launcher_type = nullptr;
bool advises_on_grids = false, advises_on_host_arrays = false;

Launcher& as_launcher(PyObject* self) { return *reinterpret_cast<Launcher*>(self); }

std::int64_t integer_of(nb::handle object, const char* what) {
  if (PyIndex_Check(object.ptr()) == 0)
    fail(ErrorKind::Type, "{} must be made of integers, not {}", what, nb::repr(object).c_str());
  const std::int64_t value = PyNumber_AsSsize_t(object.ptr(), nullptr);
  if (value == -1 && PyErr_Occurred() != nullptr) throw nb::python_error();
  return value;
}

Dim3 extents_of(nb::handle object, const char* what) {
  if (!PyTuple_Check(object.ptr()) && !PyList_Check(object.ptr())) return integer_of(object, what);
  const nb::tuple items(object);
  if (items.empty() || items.size() > 3)
    fail(ErrorKind::Value, "{} must be a sequence of 1, 2 or 3 integers, not {}", what, nb::repr(object).c_str());
  const auto extent = [&](std::size_t axis) { return axis < items.size() ? integer_of(items[axis], what) : 1; };
  return {extent(0), extent(1), extent(2)};
}

Launch shape_for(const Launcher& launcher, const Options& options) {
  Launch launch = launcher.launch;
  if (launcher.tasks == kGridIsGiven) return launch;
  const std::int64_t bound = options.launch_bounds.empty() ? 0 : options.launch_bounds.front();
  if (launch.block.x == 0) launch.block.x = bound > 0 ? std::min(bound, kUsualBlock) : kUsualBlock;
  launch.grid.x = (launcher.tasks - 1) / launch.block.x + 1;
  return launch;
}

/// The launch takes its place among the work that other libraries do on the same memory, before and after.
void launch_in_order(rt::Specialization& specialization, Launch launch, Packer& packer) {
  rt::Device& device = *specialization.device;
  launch.stream = rt::stream_to_join(device, packer.producers, launch.stream);
  rt::between_producers(device, packer.producers, launch.stream,
                        [&] { rt::launch(specialization, launch, packer.arguments); });
}

bool launch_aligned(nb::handle launcher, PyObject* const* objects, std::size_t positional, PyObject* keywords) {
  const nb::tuple names = keywords != nullptr ? nb::borrow<nb::tuple>(keywords) : nb::tuple();
  nb::list arguments;
  for (const nb::handle each : std::span(objects, positional + names.size())) arguments.append(each);
  return nb::cast<bool>(helper(kRarely, "launch_aligned")(launcher, arguments, names));
}

void run_callbacks(nb::handle launcher, const rt::Specialization& specialization,
                   std::span<PyObject* const> positional) {
  const HeldGil gil;
  const nb::handle dispatcher = as_launcher(launcher.ptr()).dispatcher;
  Kernel::of(dispatcher).announce(dispatcher, specialization);
  nb::list arguments;
  for (const nb::handle each : positional) arguments.append(each);
  helper(kRarely, "run_callbacks")(launcher, std::vector<Type>(specialization.signature), arguments);
}

PyObject* call(PyObject* self, PyObject* const* objects, std::size_t count, PyObject* keywords) noexcept {
  try {
    const Launcher& launcher = as_launcher(self);
    if (launcher.tasks == 0) Py_RETURN_NONE;
    Kernel& kernel = Kernel::of(launcher.dispatcher);
    jit::Kernel& compiled = kernel.compiled();
    if (compiled.function()->role == values::Role::Device)
      fail(kNotLaunchable, "'{}' is a device function, which cannot be launched", compiled.function()->name());
    rt::Device& device = current_device();
    Packer packer(launcher.dispatcher, compiled, &device);
    packer.add_call(objects, PyVectorcall_NARGS(count), keywords);
    if (advises_on_host_arrays && !packer.arguments.host_arrays.empty()) helper(kRarely, "advise_on_host_array")();
    const bool has_callbacks = launcher.callbacks != nullptr && PyList_GET_SIZE(launcher.callbacks) > 0;
    rt::Specialization* specialization = nullptr;
    std::exception_ptr failure;
    try {
      const ReleasedGil released;
      const Launch launch = shape_for(launcher, compiled.function()->options);
      specialization = &compiled.dispatcher().select(packer.arguments, launch, device);
      packer.check_writes(*specialization);
      if (has_callbacks) run_callbacks(self, *specialization, std::span(objects, PyVectorcall_NARGS(count)));
      launch_in_order(*specialization, launch, packer);
      // As in Numba, so that the launch itself raises what a thread has.
      if (compiled.function()->options.debug) device.synchronize();
    } catch (const Error&) {
      failure = std::current_exception();
    }
    packer.report_writes();
    if (specialization != nullptr) kernel.announce(launcher.dispatcher, *specialization);
    if (specialization == nullptr && !compiled.function()->signatures.empty() &&
        launch_aligned(self, objects, PyVectorcall_NARGS(count), keywords))
      Py_RETURN_NONE;
    if (failure) std::rethrow_exception(failure);
    Py_RETURN_NONE;
  } catch (...) {
    set_python_error();
    return nullptr;
  }
}

/// Unless it `runs`, it only compiles the launch and checks that it fits the device.
double rehearse(nb::handle self, const nb::tuple& arguments, bool runs) {
  if (Py_TYPE(self.ptr()) != launcher_type) fail(ErrorKind::Type, "only what kernel[grid, block] gives can be timed");
  const Launcher& launcher = as_launcher(self.ptr());
  jit::Kernel& compiled = Kernel::of(launcher.dispatcher).compiled();
  rt::Device& device = current_device();
  Packer packer(launcher.dispatcher, compiled, &device);
  packer.add_call(PySequence_Fast_ITEMS(arguments.ptr()), arguments.size(), nullptr);
  const ReleasedGil released;
  Launch launch = shape_for(launcher, compiled.function()->options);
  rt::Specialization& specialization = compiled.dispatcher().select(packer.arguments, launch, device);
  if (!runs) {
    rt::load_for(specialization, launch, packer.arguments);
    return 0;
  }
  launch.stream = rt::stream_to_join(device, packer.producers, launch.stream);
  double milliseconds = 0;
  rt::between_producers(device, packer.producers, launch.stream,
                        [&] { milliseconds = rt::rehearse(specialization, launch, packer.arguments); });
  return milliseconds;
}

nb::object new_launcher(nb::handle dispatcher, Launch launch, nb::handle stream, std::int64_t tasks) {
  launch.stream = stream_of(stream);
  Launcher* const launcher = PyObject_GC_New(Launcher, launcher_type);
  if (launcher == nullptr) throw nb::python_error();
  *launcher = {launcher->head, call, dispatcher.inc_ref().ptr(), stream.inc_ref().ptr(), launch, tasks};
  PyObject_GC_Track(launcher);
  return nb::steal(&launcher->head);
}

int traverse(PyObject* self, visitproc visit, void* arg) {
  Py_VISIT(Py_TYPE(self));
  Py_VISIT(as_launcher(self).dispatcher);
  Py_VISIT(as_launcher(self).stream);
  Py_VISIT(as_launcher(self).callbacks);
  return 0;
}

void deallocate(PyObject* self) {
  PyObject_GC_UnTrack(self);
  Py_DECREF(as_launcher(self).dispatcher);
  Py_DECREF(as_launcher(self).stream);
  Py_XDECREF(as_launcher(self).callbacks);
  PyObject_GC_Del(self);
  Py_DECREF(launcher_type);
}

template <Dim3 Launch::* member>
PyObject* get_extents(PyObject* self, void* /*closure*/) {
  const Dim3& extents = as_launcher(self).launch.*member;
  return Py_BuildValue("LLL", extents.x, extents.y, extents.z);
}

PyObject* get_callbacks(PyObject* self, void* /*closure*/) {
  PyObject*& callbacks = as_launcher(self).callbacks;
  if (callbacks == nullptr) callbacks = PyList_New(0);
  return Py_XNewRef(callbacks);
}

int set_callbacks(PyObject* self, PyObject* list, void* /*closure*/) {
  if (list == nullptr || !PyList_Check(list)) {
    PyErr_SetString(PyExc_TypeError, "pre_launch_callbacks must be a list");
    return -1;
  }
  Py_XSETREF(as_launcher(self).callbacks, Py_NewRef(list));
  return 0;
}

PyObject* get_arguments(PyObject* /*self*/, void* /*closure*/) noexcept {
  try {
    return helper(kRarely, "current_arguments").attr("get")().release().ptr();
  } catch (...) {
    set_python_error();
    return nullptr;
  }
}

}  // namespace

PyObject* configure(PyObject* self, PyObject* configuration) noexcept {
  try {
    const Py_ssize_t count = PyTuple_Check(configuration) ? PyTuple_GET_SIZE(configuration) : 1;
    if (count < 2 || count > 4)
      fail(ErrorKind::Value, "must specify at least the griddim and blockdim: kernel[grid, block, stream, shared]");
    PyObject* const* const items = PySequence_Fast_ITEMS(configuration);
    const Launch launch{extents_of(items[0], "griddim"), extents_of(items[1], "blockdim"),
                        count > 3 ? integer_of(items[3], "the size of shared memory") : 0};
    if (advises_on_grids)
      helper(kRarely, "advise_on_grid")(nb::int_(launch.grid.x) * nb::int_(launch.grid.y) * nb::int_(launch.grid.z));
    return new_launcher(self, launch, count > 2 ? items[2] : Py_None, kGridIsGiven).release().ptr();
  } catch (...) {
    set_python_error();
    return nullptr;
  }
}

nb::object cover(nb::handle self, std::int64_t tasks, std::int64_t block, nb::handle stream,
                 std::int64_t shared_bytes) {
  if (tasks < 0) fail(ErrorKind::Value, "Can't create ForAll with negative task count: {}", tasks);
  if (block < 0) fail(ErrorKind::Value, "a block cannot have {} threads", block);
  return new_launcher(self, {1, block, shared_bytes}, stream, tasks);
}

void bind_launcher(nb::module_& module) {
  static PyMemberDef members[] = {
      {"__vectorcalloffset__", T_PYSSIZET, offsetof(Launcher, call), READONLY},
      {"dispatcher", T_OBJECT, offsetof(Launcher, dispatcher), READONLY},
      {"stream", T_OBJECT, offsetof(Launcher, stream), READONLY},
      {"_tasks", T_LONGLONG, offsetof(Launcher, tasks), READONLY},
      {"sharedmem", T_LONGLONG, offsetof(Launcher, launch) + offsetof(Launch, shared_bytes), READONLY},
      {}};
  static PyGetSetDef properties[] = {{"griddim", get_extents<&Launch::grid>},
                                     {"blockdim", get_extents<&Launch::block>},
                                     {"pre_launch_callbacks", get_callbacks, set_callbacks},
                                     {"args", get_arguments},
                                     {}};
  static PyType_Slot slots[] = {{Py_tp_call, reinterpret_cast<void*>(PyVectorcall_Call)},
                                {Py_tp_traverse, reinterpret_cast<void*>(traverse)},
                                {Py_tp_dealloc, reinterpret_cast<void*>(deallocate)},
                                {Py_tp_members, members},
                                {Py_tp_getset, properties},
                                {}};
  static PyType_Spec spec = {"kukri._native.Launcher", sizeof(Launcher), 0,
                             Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_HAVE_VECTORCALL |
                                 Py_TPFLAGS_DISALLOW_INSTANTIATION | Py_TPFLAGS_IMMUTABLETYPE,
                             slots};
  PyObject* const type = PyType_FromSpec(&spec);
  if (type == nullptr) throw nb::python_error();
  launcher_type = reinterpret_cast<PyTypeObject*>(type);
  module.attr("Launcher") = nb::handle(type);
  module.def("rehearse", rehearse);
  module.def("advise_on", [](bool grids, bool host_arrays) {
    advises_on_grids = grids;
    advises_on_host_arrays = host_arrays;
  });
}

}  // namespace kukri::python
