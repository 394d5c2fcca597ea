// The native half of kukri.rows: Arrow's PyCapsule interface.
#include "compiler/builtins/semantics/character_classes.hpp"
#include "compiler/eval/numba/callables.hpp"
#include "compiler/rows/function.hpp"
#include "python/native/arrays.hpp"
#include "runtime/support/fail.hpp"

namespace kukri::python {
namespace {

/// Arrow's ArrowArrayStream, after the leading field that its ArrowDeviceArrayStream adds.
template <class Self, class Chunk>
struct StreamCalls {
  int (*get_schema)(Self*, ArrowSchema*);
  int (*get_next)(Self*, Chunk*);
  const char* (*get_last_error)(Self*);
  void (*release)(Self*);
  void* private_data;
};
struct HostStream {
  StreamCalls<HostStream, ArrowArray> calls;
};
struct DeviceStream {
  ArrowDeviceType device_type;
  StreamCalls<DeviceStream, ArrowDeviceArray> calls;
};

template <class T>
T& contents(nb::handle capsule, const char* name) {
  void* const address = PyCapsule_GetPointer(capsule.ptr(), name);
  if (address == nullptr) throw nb::python_error();
  return *static_cast<T*>(address);
}

template <class T>
void release(T& exported) {
  if (exported.release != nullptr) exported.release(&exported);
}
void release(ArrowDeviceArray& exported) { release(exported.array); }

template <class T, class Fill>
nb::capsule new_capsule(const char* name, Fill fill) {
  nb::capsule capsule(new T(), name, [](void* address) noexcept {
    release(*static_cast<T*>(address));
    delete static_cast<T*>(address);
  });
  fill(*static_cast<T*>(capsule.data()));
  return capsule;
}

nb::capsule type_capsule(const rows::ColumnType& type) {
  return new_capsule<ArrowSchema>("arrow_schema", [&](ArrowSchema& out) { rows::export_type(type, out); });
}

/// A schema and its chunks, moved out of their capsules.
class Input {
 public:
  Input() = default;
  Input(const Input&) = delete;
  Input& operator=(const Input&) = delete;
  ~Input() {
    release(schema);
    for (ArrowDeviceArray& chunk : chunks) release(chunk);
  }

  /// From a stream's capsule, or from the pair of a schema's and an array's.
  void take(nb::handle exported, bool is_device) {
    if (!nb::isinstance<nb::tuple>(exported)) {
      return is_device ? drain(contents<DeviceStream>(exported, "arrow_device_array_stream"))
                       : drain(contents<HostStream>(exported, "arrow_array_stream"));
    }
    const auto [type, data] = nb::cast<std::pair<nb::object, nb::object>>(exported);
    schema = std::exchange(contents<ArrowSchema>(type, "arrow_schema"), {});
    add(is_device ? std::exchange(contents<ArrowDeviceArray>(data, "arrow_device_array"), {})
                  : on_host(std::exchange(contents<ArrowArray>(data, "arrow_array"), {})));
  }

  ArrowSchema schema = {};
  std::vector<ArrowDeviceArray> chunks;

 private:
  static ArrowDeviceArray on_host(const ArrowArray& array) { return {array, -1, ARROW_DEVICE_CPU, nullptr, {}}; }
  void add(const ArrowDeviceArray& chunk) { chunks.push_back(chunk); }

  template <class Stream>
  void drain(Stream& stream) {
    if (stream.calls.release == nullptr) fail(ErrorKind::Value, "the Arrow stream has been released");
    const auto check = [&](int status) {
      if (status == 0) return;
      const char* const reason = stream.calls.get_last_error(&stream);
      fail(ErrorKind::Value, "the Arrow stream failed with error {}: {}", status, reason != nullptr ? reason : "");
    };
    const ReleasedGil released;  // The producer's own threads may need it.
    check(stream.calls.get_schema(&stream, &schema));
    while (true) {
      ArrowDeviceArray chunk = on_host({});
      if constexpr (std::is_same_v<Stream, HostStream>) {
        check(stream.calls.get_next(&stream, &chunk.array));
      } else {
        check(stream.calls.get_next(&stream, &chunk));
      }
      if (chunk.array.release == nullptr) return;
      add(chunk);
    }
  }
};

class RowFunction {
 public:
  explicit RowFunction(const values::Value& function) {
    std::shared_ptr<values::Function> body = eval::as_function(function);
    if (!body) fail(ErrorKind::Type, "{} is not a function", function.describe());
    function_ = std::make_unique<rows::Function>(std::move(body), Options());
  }
  RowFunction(const RowFunction&) = delete;
  RowFunction& operator=(const RowFunction&) = delete;
  ~RowFunction() {
    const ReleasedGil released;  // Unloading waits for launches.
    function_.reset();
  }

  rows::ColumnType type(nb::handle schema, const values::Values& extras) {
    const rows::Schema read(contents<ArrowSchema>(schema, "arrow_schema"));
    return without_gil([&] { return function_->type(read, pack(extras)); });
  }

  rows::Column apply(nb::handle exported, bool is_device, const values::Values& extras) {
    Input input;
    input.take(exported, is_device);
    rt::Device& device = current_device();
    return without_gil(
        [&] { return function_->apply(device, nullptr, rows::Schema(input.schema), input.chunks, pack(extras)); });
  }

  std::string ptx(nb::handle schema, const values::Values& extras, bool is_c, const std::string& symbol,
                  int capability) {
    const rows::Schema read(contents<ArrowSchema>(schema, "arrow_schema"));
    return without_gil([&] {
      return function_->ptx(read, pack(extras), is_c ? codegen::Abi::C : codegen::Abi::Numba, symbol,
                            codegen::architecture_for(capability));
    });
  }

 private:
  rt::Arguments pack(const values::Values& extras) {
    rt::Arguments packed;
    for (const values::Value& extra : extras) function_->subject().add_argument(packed, extra);
    return packed;
  }

  std::unique_ptr<rows::Function> function_;
};

nb::capsule array_capsule(const rows::Column& column) {
  const rows::Column copy = without_gil([&] { return column.on_host(); });
  return new_capsule<ArrowArray>("arrow_array", [&](ArrowArray& out) {
    ArrowDeviceArray exported;
    copy.export_to(exported);
    out = exported.array;
  });
}

nb::capsule device_array_capsule(const rows::Column& column) {
  return new_capsule<ArrowDeviceArray>("arrow_device_array", [&](ArrowDeviceArray& out) { column.export_to(out); });
}

}  // namespace

void bind_rows(nb::module_& module) {
  nb::class_<rows::ColumnType>(module, "ColumnType")
      .def("__arrow_c_schema__", type_capsule)
      .def("__repr__", [](const rows::ColumnType& self) { return self.value.str(); });
  nb::class_<rows::Column>(module, "Column")
      .def_ro("type", &rows::Column::type)
      .def_ro("length", &rows::Column::length)
      .def("on_host", &rows::Column::on_host, WithoutGil())
      .def("array_capsule", array_capsule)
      .def("device_array_capsule", device_array_capsule);
  module.def("use_unicode_version", builtins::use_unicode_version);
  nb::class_<RowFunction>(module, "RowFunction")
      .def(nb::init<const values::Value&>())
      .def("type", &RowFunction::type)
      .def("apply", &RowFunction::apply)
      .def("ptx", &RowFunction::ptx);
}

}  // namespace kukri::python
