// kukri._native: its errors, and the hook that sees generated source.
#include <kukri/runtime.h>

#include <cstring>

#include "compiler/eval/interpreter/unknown.hpp"
#include "compiler/toolkit/toolkit.hpp"
#include "python/native/binding.hpp"
#include "runtime/launch/failure.hpp"
#include "runtime/support/coded_error.hpp"

namespace kukri::python {
namespace {

/// A message may quote a path or a line that is not UTF-8.
nb::object text_of(std::string_view text) {
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the size goes with it.
  return nb::steal(PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "replace"));
}

const char* name_of(ErrorKind kind) {
  switch (kind) {
    case ErrorKind::Compile: return "tool";  // From NVRTC, ptxas or the linker, which give a log and no diagnostics.
    case ErrorKind::Type: return "type";
    case ErrorKind::Value: return "value";
    case ErrorKind::Device: return "device";
    case ErrorKind::File: return "file";
    default: return "internal";
  }
}

/// Throws the exception again if it is not one of kukri's.
void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  const auto set = [](const char* maker, const auto&... arguments) {
    const nb::object error = helper("kukri._exceptions", maker)(text_of(arguments)...);
    PyErr_SetObject(error.type().ptr(), error.ptr());
  };
  try {
    std::rethrow_exception(thrown);
  } catch (const CompileError& error) {
    set("from_diagnostics", error.what(), render_json(error.diagnostics()));
  } catch (const rt::KernelError& error) {
    set("from_kernel", error.detail(), error.exception());
  } catch (const CodedError& error) {
    set("from_library", error.what(), name_of(error.kind()), error.code());
  } catch (const Error& error) {
    set("from_library", error.what(), name_of(error.kind()));
  } catch (const eval::Refused& error) {
    set("from_library", error.what(), "value", kukri::name_of(error.code));
  } catch (const eval::Unknown& error) {
    set("from_library", error.what(), "value");
  }
}

/// A hook written in Python would slow every audited event in the process, `id()` among them.
int on_audit_event(const char* event, PyObject* arguments, void* recorder) {
  if (std::strcmp(event, "compile") != 0 || Py_IsInitialized() == 0) return 0;
  if (PyInterpreterState_Get() != PyInterpreterState_Main()) return 0;
  PyObject* const result = PyObject_CallObject(static_cast<PyObject*>(recorder), arguments);
  if (result != nullptr) {
    Py_DECREF(result);
    return 0;
  }
  // Somebody else's compile() must not fail for our sake, but an interrupt has to get through.
  if (PyErr_ExceptionMatches(PyExc_Exception) == 0) return -1;
  PyErr_Clear();
  return 0;
}

void watch_compilations(nb::object recorder) {
  if (PySys_AddAuditHook(on_audit_event, recorder.release().ptr()) != 0) throw nb::python_error();
}

}  // namespace

std::shared_ptr<PyObject> hold(nb::handle object) {
  return {object.inc_ref().ptr(), [](PyObject* held) {
            if (Py_IsInitialized() == 0) return;
            const HeldGil gil;
            Py_DECREF(held);
          }};
}

nb::object helper(const char* module, const char* name) { return nb::module_::import_(module).attr(name); }

void set_python_error() noexcept {
  try {
    translate(std::current_exception(), nullptr);
  } catch (nb::python_error& error) {
    error.restore();
  } catch (const std::bad_alloc&) {
    PyErr_NoMemory();
  } catch (const std::exception& error) {
    PyErr_SetString(PyExc_RuntimeError, error.what());
  }
}

}  // namespace kukri::python

NB_MODULE(_native, module) {  // NOLINT(performance-unnecessary-value-param): nanobind's signature.
  using namespace kukri::python;
  // Types and converters are cached for the life of the process.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(translate);
  module.attr("version") = KUKRI_VERSION;
  module.def("watch_compilations", watch_compilations);
  module.def("add_package_root", kukri::toolkit::add_package_root);
  bind_types(module);
  bind_values(module);
  bind_devices(module);
  bind_arrays(module);
  bind_selection(module);
  bind_exit(module);
  bind_dlpack(module);
  bind_kernels(module);
  bind_ufuncs(module);
  bind_rows(module);
  bind_exports(module);
}
