// The C API's kernels.
#include "compiler/api/handles.hpp"
#include "compiler/api/text.hpp"
#include "compiler/jit/signatures.hpp"
#include "runtime/api/device.hpp"

using namespace kukri;
using namespace kukri::api;

namespace {

jit::Job job_for(kukri_kernel* kernel, const char* signature) {
  jit::Job job = required(kernel, "kernel")->callee.own.job({});
  return jit::with_signature(std::move(job), kernel->program->module(), required(signature, "signature"));
}

using Start = void (*)(rt::Specialization&, const Launch&, rt::Arguments&);

kukri_error* call(Start start, kukri_kernel* kernel, kukri_device* device, const kukri_launch* launch,
                  const kukri_argument* arguments, std::size_t count) {
  const auto work = [&] {
    rt::Device& target = device_of(device);
    const Given given = given_at(arguments, count);
    const Launch shape = launch_of(launch);
    Callee<jit::Kernel>& callee = required(kernel, "kernel")->callee;
    thread_local rt::Arguments kept;  // For its capacity.
    rt::Arguments& packed = kept;
    packed.clear();
    std::shared_ptr<jit::Kernel> for_guests;
    if (!pack_plain(given, packed)) {
      packed.clear();
      if (const Guests guests = guests_in(given, *kernel->program); !guests.empty())
        for_guests = callee.with(guests, !rt::is_legacy(shape.stream) && target.is_capturing(shape.stream));
      pack(for_guests ? *for_guests : callee.own, callee.layouts, target.info(), given, 0, packed);
    }
    jit::Kernel& chosen = for_guests ? *for_guests : callee.own;
    chosen.complete(packed);
    start(chosen.dispatcher().select(packed, shape, target), shape, packed);
  };
  return compiling(std::cref(work));
}

}  // namespace

void kukri_kernel_free(kukri_kernel* kernel) { delete kernel; }

kukri_error* kukri_kernel_launch(kukri_kernel* kernel, kukri_device* device, const kukri_launch* launch,
                                 const kukri_argument* arguments, std::size_t count) {
  return call(rt::launch, kernel, device, launch, arguments, count);
}

kukri_error* kukri_kernel_compile(kukri_kernel* kernel, kukri_device* device, const kukri_launch* launch,
                                  const kukri_argument* arguments, std::size_t count) {
  return call(rt::load_for, kernel, device, launch, arguments, count);
}

kukri_error* kukri_kernel_take_warnings(kukri_kernel* kernel, kukri_error** warnings) {
  return compiling([&] {
    kukri_error*& made = result(warnings, "warnings");
    made = report_of(required(kernel, "kernel")->callee.take_warnings());
  });
}

kukri_error* kukri_kernel_ptx(kukri_kernel* kernel, const char* signature, const char* architecture, char** text) {
  return compiling([&] {
    char*& made = result(text, "text");
    const jit::Compilation compiled(job_for(kernel, signature), Target::Cuda, required(architecture, "architecture"));
    kernel->callee.warnings.add(compiled.checked().warnings);
    made = copy_of(jit::to_ptx({compiled.entry()}, architecture));
  });
}

kukri_error* kukri_kernel_types(kukri_kernel* kernel, const char* signature, char** text) {
  return compiling([&] {
    char*& made = result(text, "text");
    const check::Checked checked = jit::check(job_for(kernel, signature));
    kernel->callee.warnings.add(checked.warnings);
    made = copy_of(check::print_types(checked.typings));
  });
}

kukri_error* kukri_kernel_explain(kukri_kernel* kernel, char** text) {
  return compiling([&] {
    char*& made = result(text, "text");
    std::string all;
    for (const auto& each : required(kernel, "kernel")->callee.all()) all += each->dispatcher().explain_launches();
    made = copy_of(all.empty() ? kernel->callee.own.dispatcher().explain() : all);
  });
}

void kukri_text_free(char* text) { delete[] text; }
