#include "python/native/kernel.hpp"

#include "compiler/jit/cache.hpp"
#include "compiler/source/limits.hpp"
#include "compiler/toolkit/toolkit.hpp"
#include "python/native/packer.hpp"
#include "runtime/support/fail.hpp"

namespace kukri::python {
namespace {

using Types = std::vector<Type>;

/// The GIL guards it.
struct Anticipation {
  static Anticipation& get() {
    static auto* const all = new Anticipation;
    return *all;
  }

  std::vector<Kernel*> kernels;  ///< In the order of their definitions.
  std::vector<rt::Device*> gpus;
};

std::unique_ptr<jit::Kernel> make_kernel(const values::Value& function) {
  if (!function.is<values::Function>()) fail(ErrorKind::Type, "{} is not a function", function.describe());
  return std::make_unique<jit::Kernel>(function.share<values::Function>(), Options());
}

Types types_of(nb::handle self, const nb::tuple& objects) {
  Packer packer(self, Kernel::of(self).compiled(), nullptr);
  for (const nb::handle object : objects) packer.add(object);
  return packer.arguments.types;
}

Types signature_for(nb::handle self, const nb::tuple& objects) {
  jit::Kernel& kernel = Kernel::of(self).compiled();
  Packer packer(self, kernel, nullptr);
  packer.add_call(PySequence_Fast_ITEMS(objects.ptr()), objects.size(), nullptr);
  kernel.dispatcher().convert(packer.arguments);
  return packer.arguments.types;
}

/// The variant that serves every launch of this signature on the current device.
const rt::Variant& load(nb::handle self, const Types& signature) {
  Kernel& kernel = Kernel::of(self);
  rt::Dispatcher& dispatcher = kernel.compiled().dispatcher();
  rt::Device& device = current_device();
  rt::Specialization& loaded = *without_gil([&] { return &dispatcher.specialize(signature, device); });
  kernel.announce(self, loaded);
  return *without_gil([&] { return &loaded.variants.general(); });
}

/// Waits for background compilation, so that a test knows which variant its next launch takes.
bool is_hot(Kernel& kernel, const Types& signature) {
  rt::Dispatcher& dispatcher = kernel.compiled().dispatcher();
  rt::Device& device = current_device();
  const auto variants = without_gil([&] { return dispatcher.specialize(signature, device).variants.settle(); });
  return std::ranges::any_of(variants, [](const rt::Facts& facts) { return facts.grid.has_value(); });
}

nb::dict describe(nb::handle self, const Types& signature) {
  const rt::Variant& loaded = load(self, signature);
  const rt::KernelResources& resources = loaded.kernel->resources();
  nb::dict facts;
  facts["registers"] = resources.registers;
  facts["shared_bytes"] = resources.shared_bytes;
  facts["local_bytes"] = resources.local_bytes;
  facts["constant_bytes"] = resources.constant_bytes;
  facts["max_threads"] = resources.max_threads;
  facts["cooperative"] = loaded.image->cooperative;
  return facts;
}

jit::Job job_for(Kernel& kernel, const Types& parameters, const std::optional<Type>& result, bool as_kernel) {
  jit::Job job = kernel.compiled().job(parameters);
  job.signature.result = result;
  job.as_kernel = as_kernel;
  return job;
}

/// The result's type, and the source with its types.
std::pair<Type, std::string> check_types(Kernel& kernel, const Types& parameters, const std::optional<Type>& result,
                                         bool as_kernel) {
  const jit::Job job = job_for(kernel, parameters, result, as_kernel);
  return without_gil([&] {
    const auto typed = [](const check::Checked& checked) {
      return std::pair(checked.result, check::print_types(checked.typings));
    };
    if (!as_kernel) return typed(jit::check(job));
    values::check_signature(*job.function, job.signature, true);
    return typed(kernel.compiled().prepare(parameters)->checked());
  });
}

/// The code, the result's type, and the warnings. `suffix` is the "a" of sm_90a. For Stage::Nvvm it gives LTO-IR.
std::tuple<nb::bytes, Type, Warnings> emit(Kernel& kernel, const Types& parameters, const std::optional<Type>& result,
                                           bool as_kernel, int abi, const std::string& symbol, int capability,
                                           const std::string& suffix, int stage) {
  const jit::Job job = job_for(kernel, parameters, result, as_kernel);
  const auto until = static_cast<codegen::Stage>(stage);
  const auto [code, type, warnings] = without_gil([&] {
    const std::string architecture =
        suffix.empty() ? codegen::architecture_for(capability) : fmt::format("sm_{}{}", capability, suffix);
    const jit::Compilation compilation(job, Target::Cuda, architecture);
    std::string text = jit::to_ptx({compilation.entry(static_cast<codegen::Abi>(abi), symbol)}, architecture, until);
    if (until == codegen::Stage::Nvvm) text = toolkit::to_lto_ir(text, architecture);
    return std::tuple(std::move(text), compilation.checked().result, render_warnings(compilation.checked().warnings));
  });
  return {nb::bytes(code.data(), code.size()), type, warnings};
}

/// Each signature with its hits and misses.
std::vector<std::tuple<Types, int, int>> cache_counts(Kernel& kernel) {
  std::vector<std::tuple<Types, int, int>> all;
  for (const auto& [signature, counts] : kernel.compiled().cache_counts())
    all.emplace_back(signature, counts->hits.load(), counts->misses.load());
  return all;
}

nb::bytes assemble(const std::string& ptx, int capability, bool relocatable) {
  const std::string cubin =
      without_gil([&] { return toolkit::assemble(ptx, codegen::architecture_for(capability), relocatable); });
  return nb::bytes(cubin.data(), cubin.size());
}

}  // namespace

Warnings render_warnings(const std::vector<Diagnostic>& diagnostics) {
  Warnings warnings;
  for (const Diagnostic& each : diagnostics) warnings.emplace_back(render_text({&each, 1}), each.code == Code::Float64);
  return warnings;
}

Kernel::Kernel(const values::Value& function) : compiled_(make_kernel(function)) {}

Kernel::~Kernel() {
  std::erase(Anticipation::get().kernels, this);
  // It waits for its compiler, which may itself be waiting for the GIL.
  const ReleasedGil released;
  compiled_.reset();
  retired_.clear();
}

Kernel& Kernel::of(nb::handle self) {
  if (!nb::inst_ready(self)) fail(ErrorKind::Type, "a dispatcher was never initialised");
  return *nb::inst_ptr<Kernel>(self);
}

void Kernel::replace(const values::Value& function) {
  retired_.push_back(std::exchange(compiled_, make_kernel(function)));
}

void Kernel::anticipate() {
  Anticipation& all = Anticipation::get();
  if (std::ranges::count(all.kernels, this) == 0) all.kernels.push_back(this);
  for (rt::Device* const gpu : all.gpus) compiled_->anticipate(*gpu);
}

void anticipate_kernels(rt::Device& device) {
  Anticipation& all = Anticipation::get();
  if (device.info().target != Target::Cuda || std::ranges::count(all.gpus, &device) > 0) return;
  all.gpus.push_back(&device);
  for (Kernel* const kernel : all.kernels) kernel->compiled().anticipate(device);
}

void Kernel::announce(nb::handle self, const rt::Specialization& specialization) {
  if (std::ranges::find(announced_, &specialization) != announced_.end()) return;
  announced_.push_back(&specialization);
  self.attr("_specialized")(Types(specialization.signature), render_warnings(compiled_->take_warnings()));
}

void bind_kernels(nb::module_& module) {
  static const PyType_Slot slots[] = {{Py_mp_subscript, reinterpret_cast<void*>(configure)}, {0, nullptr}};
  using Self = nb::handle_t<Kernel>;
  nb::class_<Kernel>(module, "Kernel", nb::type_slots(slots))
      .def(nb::init<const values::Value&>())
      .def(
          "_cover",
          [](Self self, std::int64_t tasks, std::int64_t block, nb::handle stream, std::int64_t shared_bytes) {
            return cover(self, tasks, block, stream, shared_bytes);
          },
          nb::arg(), nb::arg(), nb::arg().none(), nb::arg())
      .def("_types_of", [](Self self, const nb::tuple& objects) { return types_of(self, objects); })
      .def("_signature_for", [](Self self, const nb::tuple& objects) { return signature_for(self, objects); })
      .def("_describe", [](Self self, const Types& signature) { return describe(self, signature); })
      .def("_resident_blocks",
           [](Self self, const Types& signature, std::int64_t threads, std::int64_t shared_bytes) {
             return load(self, signature).kernel->resident_blocks(threads, shared_bytes);
           })
      .def("_loaded_ptx", [](Self self, const Types& signature) { return load(self, signature).image->ptx; })
      .def("_is_hot", is_hot)
      .def("_explain",
           [](Kernel& kernel) {
             rt::Dispatcher& dispatcher = kernel.compiled().dispatcher();
             return without_gil([&] { return dispatcher.explain(); });
           })
      .def("_check", check_types, nb::arg(), nb::arg().none(), nb::arg())
      .def("_emit", emit, nb::arg(), nb::arg().none(), nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg())
      .def("_cache_counts", cache_counts)
      .def("_anticipate", &Kernel::anticipate)
      .def("_replace", &Kernel::replace);
  jit::turn_cache_on_by_default();
  module.def("ptxas_path", [] { return toolkit::find(toolkit::Part::Ptxas).found; });
  module.def("cache_folder", [] { return jit::CacheSettings().folder; });
  module.def("assemble", assemble);
  module.attr("most_frozen_bytes") = limits::kFrozenBytes;
  bind_launcher(module);
}

}  // namespace kukri::python
