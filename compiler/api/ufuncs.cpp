// The C API's ufuncs.
#include "compiler/api/handles.hpp"
#include "runtime/api/device.hpp"
#include "runtime/support/text.hpp"

using namespace kukri;
using namespace kukri::api;

kukri_error* kukri_module_ufunc(kukri_module* module, const char* expression, kukri_ufunc** ufunc) {
  return compiling([&] {
    kukri_ufunc*& made = result(ufunc, "ufunc");
    Program& program = *required(module, "module")->program;
    const std::lock_guard lock(program.mutex);
    const values::Value value = program.module().callable(required(expression, "expression"));
    if (!value.is<eval::Ufunc>()) {
      Diagnostic(Code::NotKernel, {}, "'{}' is {}, not a ufunc", expression, value.describe())
          .at_start_of(program.module().path())
          .raise();
    }
    const auto found = program.ufuncs.try_emplace(expression, value.share<eval::Ufunc>(), program.module().options());
    made = new kukri_ufunc{module->program, found.first->second};
  });
}

void kukri_ufunc_free(kukri_ufunc* ufunc) { delete ufunc; }

kukri_error* kukri_ufunc_apply(kukri_ufunc* ufunc, kukri_device* device, void* stream, const kukri_argument* arguments,
                               std::size_t count) {
  return compiling([&] {
    const kukri::ufunc::Site site{device_of(device), stream};
    kukri::ufunc::Runner& runner = required(ufunc, "ufunc")->runner;
    const eval::Ufunc& declared = runner.ufunc();
    const std::size_t inputs = declared.folds() ? 1 : declared.inputs;
    if (count != inputs + declared.outputs) {
      fail(ErrorKind::Type, "{} takes {} and then {}, but is given {}", declared.describe(), count_of(inputs, "input"),
           count_of(declared.outputs, "output"), count_of(count, "argument"));
    }
    const values::Values all = operands_of(*ufunc, site.device.info(), {required(arguments, "arguments"), count});
    const auto first_output = all.begin() + static_cast<std::ptrdiff_t>(inputs);
    // The runner would make a missing output, which the caller could never see.
    if (!std::all_of(first_output, all.end(), [](const values::Value& output) { return output.is<values::Array>(); }))
      fail(ErrorKind::Type, "each output of {} must be an array", declared.describe());
    runner.apply(site, {all.begin(), first_output}, {first_output, all.end()});
  });
}
