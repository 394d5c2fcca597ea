// The native half of kukri.export.
#include "compiler/aot/products.hpp"
#include "compiler/jit/signatures.hpp"
#include "python/native/kernel.hpp"

namespace kukri::python {
namespace {

struct Export {
  std::vector<aot::NamedJob> jobs;
};

/// `find(expression)` gives a Value, or None. The parser calls it from a thread of its own.
jit::Lookup lookup_by(nb::handle find) {
  return [find](std::string_view expression) {
    const HeldGil gil;
    return nb::cast<std::optional<values::Value>>(find(std::string(expression)));
  };
}

void add(Export& self, const std::string& name, jit::Job job) {
  job.pins = {};  // Nothing would test them.
  self.jobs.push_back({name, std::move(job), true});
}

void add_written(Export& self, const std::string& name, Kernel& kernel, const std::string& text, nb::handle find) {
  const jit::Job blank = kernel.compiled().job({});
  add(self, name, without_gil([&] { return jit::with_signature(blank, lookup_by(find), text); }));
}

/// Without signatures it takes those that the ufunc declares. Returns false if there are none.
bool add_ufunc(Export& self, const std::string& name, const values::Value& value,
               const std::vector<std::pair<std::vector<Type>, std::optional<Type>>>& given, bool reduces) {
  eval::Ufunc ufunc = *value.as<eval::Ufunc>();
  if (reduces) ufunc = *eval::ufunc_attribute(ufunc, Name("reduce")).value().as<eval::Ufunc>();
  std::vector<Signature> signatures = given.empty() ? ufunc.function->signatures : std::vector<Signature>();
  for (const auto& [parameters, result] : given) signatures.push_back({parameters, result});
  for (const Signature& each : signatures)
    self.jobs.push_back(without_gil([&] { return aot::job_for_ufunc(name, ufunc, each, {}); }));
  return !signatures.empty();
}

Warnings write(const Export& self, const std::string& emit, const std::string& output,
               const std::vector<std::string>& architectures, const std::string& manifest, bool cubins,
               const std::vector<std::pair<std::string, Type>>& records) {
  aot::Order order{self.jobs, emit, output, architectures, manifest, cubins};
  for (const auto& [name, record] : records) order.record_names.try_emplace(record, name);
  return without_gil([&] {
    aot::Products products = aot::produce(order);
    for (const aot::NamedJob& each : order.jobs) products.linked_files.push_back(each.job.function->tree->file->path());
    aot::write_files(products.files, products.linked_files);
    return render_warnings(products.warnings);
  });
}

}  // namespace

void bind_exports(nb::module_& module) {
  nb::class_<Export>(module, "Export")
      .def(nb::init<>())
      .def("add_kernel",
           [](Export& self, const std::string& name, Kernel& kernel, const std::vector<Type>& parameters) {
             add(self, name, kernel.compiled().job(parameters));
           })
      .def("add_written", add_written)
      .def("add_ufunc", add_ufunc)
      .def("write", write);
}

}  // namespace kukri::python
