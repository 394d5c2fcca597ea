// <kukri/rows.h>.
#include <kukri/rows.h>

#include "compiler/api/handles.hpp"
#include "compiler/api/text.hpp"
#include "compiler/eval/numba/callables.hpp"
#include "compiler/rows/function.hpp"
#include "runtime/api/device.hpp"
#include "runtime/types/ranking.hpp"

using namespace kukri;
using namespace kukri::api;

struct kukri_row_function {
  std::shared_ptr<Program> program;
  std::shared_ptr<Callee<rows::Function>> callee;
};

namespace {

/// The code for some further arguments, and those.
struct Call {
  Call(kukri_row_function* function, const rt::DeviceInfo& device, Given given) {
    Callee<rows::Function>& callee = *required(function, "function")->callee;
    const Guests guests = guests_in(given, *function->program);
    code = guests.empty() ? std::shared_ptr<rows::Function>(function->callee, &callee.own) : callee.with(guests, false);
    pack(code->subject(), callee.layouts, device, given, 1, extras);
    if (std::ranges::any_of(extras.types, holds_packed))
      fail(ErrorKind::Type, "a row function takes structs only in arrays");
  }

  std::shared_ptr<rows::Function> code;
  rt::Arguments extras;
};

/// Where a function leaves an Arrow struct, which stays released if it fails.
template <class T>
T& cleared(T* place, const char* name) {
  return *required(place, name) = {};
}

}  // namespace

kukri_error* kukri_module_row_function(kukri_module* module, const char* expression, kukri_row_function** function) {
  return compiling([&] {
    kukri_row_function*& made = result(function, "function");
    jit::Module& source = required(module, "module")->program->module();
    const auto wrapped = eval::as_function(source.callable(required(expression, "expression")));
    made = new kukri_row_function{
        module->program, std::make_shared<Callee<rows::Function>>(
                             module->program->source->module, wrapped ? wrapped : source.function(expression, false))};
  });
}

void kukri_row_function_free(kukri_row_function* function) { delete function; }

kukri_error* kukri_row_function_type(kukri_row_function* function, const ArrowSchema* schema,
                                     const kukri_argument* arguments, std::size_t count, ArrowSchema* type) {
  return compiling([&] {
    ArrowSchema& made = cleared(type, "type");
    const auto [code, extras] = Call(function, {}, given_at(arguments, count));
    rows::export_type(code->type(rows::Schema(*required(schema, "schema")), extras), made);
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
    const auto [code, extras] = Call(function, target.info(), given_at(arguments, count));
    const rows::Column computed =
        code->apply(target, stream, rows::Schema(*required(schema, "schema")),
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
    const auto [code, extras] = Call(function, {}, given_at(arguments, count));
    made = copy_of(code->ptx(rows::Schema(*required(schema, "schema")), extras,
                             abi == KUKRI_ABI_C ? codegen::Abi::C : codegen::Abi::Numba, required(symbol, "symbol"),
                             required(architecture, "architecture")));
  });
}
