// <kukri/rows.h>.
#include <kukri/rows.h>

#include "compiler/api/handles.hpp"
#include "compiler/api/text.hpp"
#include "compiler/eval/numba/callables.hpp"
#include "compiler/rows/function.hpp"
#include "runtime/api/device.hpp"

using namespace kukri;
using namespace kukri::api;

struct kukri_row_function {
  std::shared_ptr<Program> program;
  rows::Function function;
};

namespace {

rt::Arguments extras_for(kukri_row_function* function, const rt::DeviceInfo& device, const kukri_argument* arguments,
                         std::size_t count) {
  kukri_kernel subject{required(function, "function")->program, function->function.subject()};
  rt::Arguments packed;
  pack(subject, device, {count > 0 ? required(arguments, "arguments") : nullptr, count}, packed);
  return packed;
}

/// Where a function leaves an Arrow struct, which stays released if it fails.
template <class T>
T& cleared(T* place, const char* name) {
  return *required(place, name) = {};
}

}  // namespace

kukri_error* kukri_module_row_function(kukri_module* module, const char* expression, kukri_row_function** function) {
  return compiling([&] {
    kukri_row_function*& made = result(function, "function");
    jit::Module& source = *required(module, "module")->program->source;
    const auto wrapped = eval::as_function(source.callable(required(expression, "expression")));
    made = new kukri_row_function{module->program,
                                  {wrapped ? wrapped : source.function(expression, false), source.options()}};
  });
}

void kukri_row_function_free(kukri_row_function* function) { delete function; }

kukri_error* kukri_row_function_type(kukri_row_function* function, const ArrowSchema* schema,
                                     const kukri_argument* arguments, std::size_t count, ArrowSchema* type) {
  return compiling([&] {
    ArrowSchema& made = cleared(type, "type");
    const rt::Arguments extras = extras_for(function, {}, arguments, count);
    rows::export_type(function->function.type(rows::Schema(*required(schema, "schema")), extras), made);
  });
}

kukri_error* kukri_row_function_apply(kukri_row_function* function, kukri_device* device, void* stream,
                                      const ArrowSchema* schema, const ArrowDeviceArray* chunks,
                                      std::size_t chunk_count, const kukri_argument* arguments, std::size_t count,
                                      ArrowSchema* type, ArrowDeviceArray* column) {
  return compiling([&] {
    ArrowSchema& made_type = cleared(type, "type");
    ArrowDeviceArray& made = cleared(column, "column");
    rt::Device& target = device_of(device);
    const rt::Arguments extras = extras_for(function, target.info(), arguments, count);
    const rows::Column computed =
        function->function.apply(target, stream, rows::Schema(*required(schema, "schema")),
                                 {chunk_count > 0 ? required(chunks, "chunks") : nullptr, chunk_count}, extras);
    rows::export_type(computed.type, made_type);
    computed.export_to(made);
  });
}

kukri_error* kukri_row_function_ptx(kukri_row_function* function, const ArrowSchema* schema,
                                    const kukri_argument* arguments, std::size_t count, kukri_abi abi,
                                    const char* symbol, const char* architecture, char** text) {
  return compiling([&] {
    char*& made = result(text, "text");
    if (abi != KUKRI_ABI_C && abi != KUKRI_ABI_NUMBA) fail(ErrorKind::Value, "{} is no ABI", abi);
    const rt::Arguments extras = extras_for(function, {}, arguments, count);
    made = copy_of(function->function.ptx(rows::Schema(*required(schema, "schema")), extras,
                                          abi == KUKRI_ABI_C ? codegen::Abi::C : codegen::Abi::Numba,
                                          required(symbol, "symbol"), required(architecture, "architecture")));
  });
}
