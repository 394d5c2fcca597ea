#include "runtime/launch/dispatcher.hpp"

#include <algorithm>
#include <ranges>

#include "runtime/arrays/staging.hpp"
#include "runtime/support/fail.hpp"
#include "runtime/support/text.hpp"
#include "runtime/types/readonly.hpp"

namespace kukri::rt {
namespace {

/// Whether the kernel can write a read-only array or record in an argument, whose words start at `word`.
bool writes_readonly(const KernelImage& image, Type given, Type declared, std::size_t word) {
  if (declared.is(TypeKind::Optional)) return writes_readonly(image, given, declared.element(), word + 1);
  if (given.is(TypeKind::Array) || given.is(TypeKind::Record))
    return given.readonly() && !declared.readonly() && image.written[word];
  for (std::size_t i = 0; given.is(TypeKind::Tuple) && i < given.members().size(); ++i) {
    if (writes_readonly(image, given.members()[i], declared.members()[i], word)) return true;
    word += declared.members()[i].parts().size();
  }
  return false;
}

}  // namespace

Dispatcher::Dispatcher(std::string name, std::vector<std::vector<Type>> declared, Compiler compiler,
                       std::vector<std::string> parameters)
    : name_(std::move(name)), parameters_(std::move(parameters)), compiler_(std::move(compiler)) {
  for (std::vector<Type>& signature : declared) {
    if (std::find(declared_.begin(), declared_.end(), signature) == declared_.end())
      declared_.push_back(std::move(signature));
  }
  const auto states_extents = [](Type type) { return !type.extents().empty(); };
  std::ranges::copy_if(declared_, std::back_inserter(stating_extents_),
                       [&](const std::vector<Type>& each) { return std::ranges::any_of(each, states_extents); });
}

std::vector<Type> Dispatcher::resolve(std::span<const Type> types) const {
  if (declared_.empty()) return {types.begin(), types.end()};
  const auto line = [&](const std::vector<Type>& signature) {
    return "\n  " + name_ + "(" + to_string(signature) + ")";
  };
  const std::optional<Match> match = best_match_for_reading(declared_, types);
  if (!match) {
    fail(ErrorKind::Type, "No matching definition for argument type(s) {}\nThe definitions are:{}", to_string(types),
         join(declared_, "", line));
  }
  if (match->rival) {
    fail(ErrorKind::Type, "Ambiguous overloading for argument type(s) {}\nThese definitions suit them equally:{}{}",
         to_string(types), line(declared_[match->index]), line(declared_[*match->rival]));
  }
  std::vector<Type> signature = declared_[match->index];
  std::ranges::transform(signature, types, signature.begin(), bind_functions);
  std::ranges::transform(signature, types, signature.begin(), bind_packed);
  return signature;
}

void Dispatcher::note_extents(Arguments& arguments) const {
  for (const std::vector<Type>& signature : stating_extents_) {
    if (signature.size() != arguments.types.size()) continue;
    std::size_t word = 0;
    for (std::size_t i = 0; i < signature.size(); word += arguments.types[i++].parts().size()) {
      Type& given = arguments.types[i];
      const std::vector<std::int64_t>& stated = signature[i].extents();
      if (stated.empty() || !given.is(TypeKind::Array) || given.rank() != std::ssize(stated)) continue;
      std::vector<std::int64_t> extents = given.extents();
      extents.resize(stated.size(), kAnyExtent);
      for (std::size_t axis = 0; axis < stated.size(); ++axis) {
        if (stated[axis] != kAnyExtent) extents[axis] = static_cast<std::int64_t>(arguments.words[word + 1 + axis]);
      }
      given = given.with_extents(std::move(extents));
    }
  }
}

void Dispatcher::convert(Arguments& arguments) const {
  note_extents(arguments);
  arguments.convert_to(resolve(arguments.types));
}

Specialization& Dispatcher::specialize(const std::vector<Type>& signature, Device& device, const Call* call) {
  const std::lock_guard compiling(compiling_);
  for (Specialization& existing : std::views::reverse(specializations_)) {
    if (existing.device != &device || existing.signature != signature) continue;
    if (call == nullptr || existing.pins.hold_for(call->launch, call->words)) return existing;
  }
  auto [outline, pins] = compiler_(signature, device.info(), call);
  return specializations_.emplace_back(signature, device, std::move(outline), std::move(pins));
}

void Dispatcher::refuse_writes_to_readonly(std::span<const Type> types, const Specialization& specialization) const {
  std::size_t word = 0;
  for (std::size_t i = 0; i < types.size(); ++i) {
    if (writes_readonly(*specialization.outline, types[i], specialization.signature[i], word)) {
      fail(ErrorKind::Type, "'{}' can write to its argument {}, which is read-only; pass a copy that can be written",
           name_, i < parameters_.size() ? "'" + parameters_[i] + "'" : std::to_string(i + 1));
    }
    word += specialization.signature[i].parts().size();
  }
}

Specialization& Dispatcher::select(Arguments& arguments, const Launch& launch, Device& device) {
  if (!stating_extents_.empty()) note_extents(arguments);
  const std::vector<Type>* given = &arguments.types;
  for (const Route& route : routes_) {
    Specialization& known = *route.specialization;
    if (known.device != &device || route.types != *given) continue;
    if (known.pins.empty()) return known;
    given = &route.types;
    if (arguments.types != known.signature) arguments.convert_to(known.signature);
    if (known.pins.hold_for(launch, arguments.words)) return known;
  }
  std::vector<Type> types = *given;
  const std::vector<Type> signature = resolve(types);
  Arguments converted = arguments;
  if (converted.types != signature) converted.convert_to(signature);
  const Call call{launch, converted.words};
  Specialization& specialization = specialize(signature, device, &call);
  refuse_writes_to_readonly(types, specialization);
  const std::lock_guard lock(routing_);
  routes_.add({std::move(types), &specialization});
  return specialization;
}

void Dispatcher::launch(Device& device, const Launch& launch, Arguments& arguments) {
  rt::launch(select(arguments, launch, device), launch, arguments);
}

std::string Dispatcher::explain_launches() {
  const std::lock_guard compiling(compiling_);
  std::string text;
  for (const Specialization& each : specializations_) {
    const std::string done = each.variants.explain();
    if (!done.empty()) text += fmt::format("{}({}):\n{}", name_, to_string(each.signature), done);
  }
  return text;
}

std::string Dispatcher::explain() {
  const std::string text = explain_launches();
  return text.empty() ? fmt::format("{} has not been launched yet.\n", name_) : text;
}

namespace {

const Variant& choose(Specialization& specialization, const Call& call) {
  if (const Variant* const known = specialization.precedents.find(call.launch, call.words)) return *known;
  const DeviceInfo& device = specialization.device->info();
  check_shape(call.launch, device);
  const auto [variant, is_final] = specialization.variants.choose(call);
  // How many blocks can synchronise must not depend on which variant happens to be there.
  const Variant* const general = specialization.variants.loaded_general();
  const Variant& judge = variant.image->cooperative && general != nullptr ? *general : variant;
  check_resources(call.launch, device, *judge.image, *judge.kernel);
  if (is_final) specialization.precedents.add(variant, call.launch, call.words);
  return variant;
}

void start(Specialization& specialization, const Variant& variant, const Launch& launch,
           std::span<std::uint64_t> words) {
  // Nothing that kukri's own streams are given later can run beside a kernel in the default stream.
  if (variant.image->may_wait && !is_legacy(launch.stream) && specialization.device->info().target == Target::Cuda)
    Variants::prepare_all(*specialization.device);
  const DemandedCopies copies(variant.image->demands, specialization.layout, *specialization.device, launch.stream,
                              words);
  specialization.variants.launch(variant, launch, words);
}

}  // namespace

void load_for(Specialization& specialization, const Launch& launch, Arguments& arguments) {
  if (arguments.types != specialization.signature) arguments.convert_to(specialization.signature);
  const bool copies = !arguments.host_arrays.empty() && specialization.device->info().target != Target::Cpu;
  choose(specialization, {launch, arguments.words, copies});
}

void launch(Specialization& specialization, const Launch& launch, Arguments& arguments) {
  if (arguments.types != specialization.signature) arguments.convert_to(specialization.signature);
  Device& device = *specialization.device;
  const std::span words(arguments.words);
  check_demands(specialization.outline->demands, specialization.layout, launch, words);
  if (arguments.host_arrays.empty() || device.info().target == Target::Cpu) {
    start(specialization, choose(specialization, {launch, words}), launch, words);
    if (!arguments.host_arrays.empty()) device.synchronize_stream(launch.stream);
    return;
  }
  Staging staging(device, arguments, launch.stream);
  const Variant& variant = choose(specialization, {launch, words, true});
  staging.copy_in(*variant.image);
  start(specialization, variant, launch, words);
  staging.copy_back(*variant.image);
}

}  // namespace kukri::rt
