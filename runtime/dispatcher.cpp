#include "runtime/dispatcher.hpp"

#include <algorithm>

#include "runtime/fail.hpp"
#include "runtime/ranking.hpp"
#include "runtime/staging.hpp"
#include "runtime/text.hpp"

namespace kukri::rt {

Dispatcher::Dispatcher(std::string name, std::vector<std::vector<Type>> declared, Compiler compiler)
    : name_(std::move(name)), compiler_(std::move(compiler)) {
  for (std::vector<Type>& signature : declared) {
    if (std::find(declared_.begin(), declared_.end(), signature) == declared_.end())
      declared_.push_back(std::move(signature));
  }
}

std::vector<Type> Dispatcher::resolve(std::span<const Type> types) const {
  if (declared_.empty()) return {types.begin(), types.end()};
  const auto line = [&](const std::vector<Type>& signature) {
    return "\n  " + name_ + "(" + to_string(signature) + ")";
  };
  const std::optional<Match> match = best_match(declared_, types);
  if (!match) {
    fail(ErrorKind::Type, "No matching definition for argument type(s) {}\nThe definitions are:{}", to_string(types),
         join(declared_, "", line));
  }
  if (match->rival) {
    fail(ErrorKind::Type, "Ambiguous overloading for argument type(s) {}\nThese definitions suit them equally:{}{}",
         to_string(types), line(declared_[match->index]), line(declared_[*match->rival]));
  }
  return declared_[match->index];
}

Specialization* Dispatcher::find(std::span<const Type> types, const Device& device) {
  const std::lock_guard lock(table_);
  for (const Route& route : routes_) {
    if (route.specialization->device == &device && std::ranges::equal(route.types, types)) return route.specialization;
  }
  return nullptr;
}

Specialization& Dispatcher::specialize(const std::vector<Type>& signature, Device& device) {
  const std::lock_guard compiling(compiling_);
  for (Specialization& existing : specializations_) {
    if (existing.device == &device && existing.signature == signature) return existing;
  }
  std::shared_ptr<const KernelImage> image = compiler_(signature, device.info());
  std::unique_ptr<LoadedKernel> kernel = device.load(image);
  specializations_.push_back({signature, &device, std::move(image), std::move(kernel)});
  return specializations_.back();
}

Specialization& Dispatcher::select(std::span<const Type> types, Device& device) {
  if (Specialization* known = find(types, device)) return *known;
  Specialization& specialization = specialize(resolve(types), device);
  const std::lock_guard lock(table_);
  routes_.push_back({{types.begin(), types.end()}, &specialization});
  return specialization;
}

void Dispatcher::launch(Device& device, const Launch& launch, Arguments& arguments) {
  rt::launch(select(arguments.types, device), launch, arguments);
}

void launch(Specialization& specialization, const Launch& launch, Arguments& arguments) {
  Device& device = *specialization.device;
  check_launch(launch, device.info(), *specialization.image, *specialization.kernel);
  if (arguments.types != specialization.signature) arguments.convert_to(specialization.signature);
  if (arguments.host_arrays.empty()) {
    specialization.kernel->launch(launch, arguments.words);
  } else if (device.info().target == Target::Cpu) {
    specialization.kernel->launch(launch, arguments.words);
    device.synchronize_stream(launch.stream);
  } else {
    Staging staging(device, arguments, launch.stream);
    specialization.kernel->launch(launch, arguments.words);
    staging.copy_back(*specialization.image);
  }
}

}  // namespace kukri::rt
