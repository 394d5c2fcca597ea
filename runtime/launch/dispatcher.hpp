// Picks a kernel's specialization for a launch's argument types, and launches it.
#pragma once

#include <deque>
#include <functional>
#include <vector>

#include "runtime/launch/arguments.hpp"
#include "runtime/launch/pins.hpp"
#include "runtime/launch/precedents.hpp"
#include "runtime/launch/variants.hpp"

namespace kukri::rt {

/// One signature of a kernel, on one device, for the launches that its pins hold for.
struct Specialization {
  Specialization(std::vector<Type> types, Device& device, std::shared_ptr<const KernelImage> outline, Pins pins)
      : signature(std::move(types)),
        pins(std::move(pins)),
        device(&device),
        outline(std::move(outline)),
        layout(signature),
        variants(layout, this->outline, device) {}

  std::vector<Type> signature;
  Pins pins;
  Device* device;
  std::shared_ptr<const KernelImage> outline;  ///< What all its variants share. It may hold no code.
  WordLayout layout;
  Variants variants;
  Precedents precedents{layout};
};

/// Safe to use from many threads; each specialization is compiled once.
class Dispatcher {
 public:
  /// It is given the launch that asks, or null, and says what it has taken from that.
  using Compiler = std::function<std::pair<std::shared_ptr<const KernelImage>, Pins>(const std::vector<Type>&,
                                                                                     const DeviceInfo&, const Call*)>;

  /// With declared signatures, arguments convert to the best of them. Without, each new set of types is compiled.
  /// `parameters` are the names of the first arguments, for errors.
  Dispatcher(std::string name, std::vector<std::vector<Type>> declared, Compiler compiler,
             std::vector<std::string> parameters = {});

  /// The signature that these argument types run under. Throws if none suits them, or two suit them equally.
  std::vector<Type> resolve(std::span<const Type> types) const;
  /// Converts the arguments to that signature.
  void convert(Arguments& arguments) const;
  /// Checks a signature, unless that has been done. Code is generated when a variant is first needed. Without a call,
  /// it gives the latest of those that differ in their pins.
  Specialization& specialize(const std::vector<Type>& signature, Device& device, const Call* call = nullptr);
  /// The specialization for this launch. It may convert the arguments. Throws if it can write one that is read-only.
  Specialization& select(Arguments& arguments, const Launch& launch, Device& device);

  /// Returns once the launch is queued; with host arrays among the arguments, once it has finished.
  void launch(Device& device, const Launch& launch, Arguments& arguments);

  /// For each specialization that has been launched: what was done to the code that its latest launch ran.
  std::string explain_launches();
  /// The same, or else that there has been none.
  std::string explain();

 private:
  /// Puts the extents that declared signatures state into the arrays' types.
  void note_extents(Arguments& arguments) const;
  void refuse_writes_to_readonly(std::span<const Type> types, const Specialization& specialization) const;

  struct Route {
    std::vector<Type> types;
    Specialization* specialization;
  };

  std::string name_;
  std::vector<std::string> parameters_;
  std::vector<std::vector<Type>> declared_, stating_extents_;
  Compiler compiler_;
  LongMutex compiling_;  // Held for a whole compilation, while launches of what exists go on.
  std::deque<Specialization> specializations_;
  ShortMutex routing_;
  GrowingList<Route> routes_;
};

/// Has the code loaded that a launch would run.
void load_for(Specialization& specialization, const Launch& launch, Arguments& arguments);

/// Launches a specialization that was selected for these arguments.
void launch(Specialization& specialization, const Launch& launch, Arguments& arguments);

}  // namespace kukri::rt
