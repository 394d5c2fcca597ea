// The C API's kernels.
#include "compiler/api/handles.hpp"
#include "compiler/api/text.hpp"
#include "compiler/jit/signatures.hpp"
#include "runtime/api/device.hpp"

using namespace kukri;
using namespace kukri::api;

namespace {

jit::Job job_for(kukri_kernel* kernel, const char* signature) {
  jit::Job job = required(kernel, "kernel")->kernel.job({});
  return jit::with_signature(std::move(job), *kernel->program->source, required(signature, "signature"));
}

}  // namespace

void kukri_kernel_free(kukri_kernel* kernel) { delete kernel; }

kukri_error* kukri_kernel_launch(kukri_kernel* kernel, kukri_device* device, const kukri_launch* launch,
                                 const kukri_argument* arguments, std::size_t count) {
  const auto work = [&] {
    rt::Device& target = device_of(device);
    thread_local rt::Arguments kept;  // For its capacity.
    rt::Arguments& packed = kept;
    packed.clear();
    pack(*required(kernel, "kernel"), target.info(), {count > 0 ? required(arguments, "arguments") : nullptr, count},
         packed);
    kernel->kernel.complete(packed);
    kernel->kernel.dispatcher().launch(target, launch_of(launch), packed);
  };
  return compiling(std::cref(work));
}

kukri_error* kukri_kernel_ptx(kukri_kernel* kernel, const char* signature, const char* architecture, char** text) {
  return compiling([&] {
    char*& made = result(text, "text");
    const jit::Compilation compiled(job_for(kernel, signature), Target::Cuda);
    made = copy_of(jit::to_ptx({compiled.entry()}, required(architecture, "architecture")));
  });
}

kukri_error* kukri_kernel_types(kukri_kernel* kernel, const char* signature, char** text) {
  return compiling([&] {
    char*& made = result(text, "text");
    const check::Checked checked = jit::check(job_for(kernel, signature));
    made = copy_of(check::print_types(checked.typings));
  });
}

kukri_error* kukri_kernel_explain(kukri_kernel* kernel, char** text) {
  return compiling([&] {
    char*& made = result(text, "text");
    made = copy_of(required(kernel, "kernel")->kernel.dispatcher().explain());
  });
}

void kukri_text_free(char* text) { delete[] text; }
