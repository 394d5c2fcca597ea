#include <kukri/kukri.hpp>

#include "compiler/jit/module.hpp"
#include "runtime/fail.hpp"

namespace kukri {

Device::Device(Target target, int ordinal) : device_(&rt::open_device(target, ordinal)) {}
Target Device::target() const { return device_->info().target; }
std::string Device::name() const { return device_->info().name; }
void Device::synchronize() const { device_->synchronize(); }

void Kernel::launch(const Device& device, const Launch& shape, const std::vector<Argument>& arguments) const {
  rt::Arguments packed;
  for (const Argument& argument : arguments) {
    const Type element = numpy_type_named(argument.kind_ + std::to_string(argument.size_)).value_or(Type());
    if (argument.place_ == Argument::Place::Number) {
      packed.add(Number::load(element.scalar(), argument.number_.data()));
      continue;
    }
    rt::ArrayView view = rt::ArrayView::contiguous(const_cast<void*>(argument.data_), element, argument.shape_);
    view.readonly = argument.readonly_;
    if (view.data == nullptr && view.size() > 0)
      fail(ErrorKind::Value, "argument {} is an array with a null address", packed.types.size() + 1);
    argument.place_ == Argument::Place::Host ? packed.add_host_array(view) : packed.add_device_array(view);
  }
  kernel_->complete(packed);
  kernel_->dispatcher().launch(*device.device_, shape, packed);
}

std::string Kernel::ptx(std::string_view signature, const std::string& architecture) const {
  jit::Job job = kernel_->job({});
  job.signature = parse_signature(signature);
  return jit::to_ptx({jit::Compilation(job, Target::Cuda).entry()}, architecture);
}

Module Module::from_file(const std::string& path) {
  return Module(std::make_shared<jit::Module>(SourceFile::read(path), eval::EvaluatorOptions(), jit::Options()));
}

Module Module::from_source(std::string_view source, std::string name) {
  return Module(std::make_shared<jit::Module>(SourceFile::decode(std::move(name), source), eval::EvaluatorOptions(),
                                              jit::Options()));
}

Kernel Module::kernel(std::string_view expression) const { return Kernel({module_, &module_->kernel(expression)}); }

}  // namespace kukri
