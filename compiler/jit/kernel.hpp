// A function that can be launched: it compiles a specialization when a launch first needs one.
#pragma once

#include "compiler/jit/compilation.hpp"
#include "runtime/launch/dispatcher.hpp"

namespace kukri::jit {

/// Safe to use from many threads.
class Kernel {
 public:
  Kernel(std::shared_ptr<values::Function> function, Options options);

  ~Kernel();
  Kernel(const Kernel&) = delete;
  Kernel& operator=(const Kernel&) = delete;

  const std::shared_ptr<values::Function>& function() const { return function_; }
  rt::Dispatcher& dispatcher() { return dispatcher_; }
  /// With the pins of the latest launch that needed any.
  Job job(std::vector<Type> parameters);
  /// Checks a signature, unless that has been done. Every device then runs it with the globals as they are now. What
  /// the check needs to know of a launch it takes from the call, or without one from the latest.
  std::shared_ptr<const Prepared> prepare(const std::vector<Type>& parameters, const rt::Call* call = nullptr);

  /// Starts to compile, in the background, each declared signature that has been checked. It loads nothing yet.
  void anticipate(rt::Device& device);

  /// Appends a compile-time value: a number, None, an array, a function or the like, or a tuple of them.
  void add_argument(rt::Arguments& arguments, const values::Value& value);
  /// The same for what an argument holds. What a kernel cannot take is an error only where the kernel reads it.
  void add_attribute(rt::Arguments& arguments, const values::Value& value);
  /// Appends the defaults of the parameters that have no argument yet. Throws if the count is wrong even so.
  void complete(rt::Arguments& arguments);
  /// Those found since the last call.
  std::vector<Diagnostic> take_warnings();
  /// For each signature that has been checked.
  using Counts = std::vector<std::pair<std::vector<Type>, std::shared_ptr<CacheCounts>>>;
  Counts cache_counts();

 private:
  std::shared_ptr<const Prepared> prepare(const Job& wanted);
  std::pair<std::shared_ptr<const rt::KernelImage>, rt::Pins> compile(const std::vector<Type>& parameters,
                                                                      const rt::DeviceInfo& device,
                                                                      const rt::Call* call);
  /// `depth` counts the objects that hold it.
  void add_value(rt::Arguments& arguments, const values::Value& value, int depth);
  /// Returns false, having done nothing, unless it is an instance or a partial call.
  bool add_object(rt::Arguments& arguments, const values::Value& value, int depth);
  void add_constant(rt::Arguments& arguments, const values::Value& value);

  std::shared_ptr<values::Function> function_;
  Options options_;
  rt::ShortMutex mutex_;
  builtins::ConstantTable constants_;
  std::vector<Diagnostic> warnings_;
  struct Checked {
    std::vector<Type> parameters;
    Options options;
    std::shared_ptr<const Prepared> prepared;
  };
  std::vector<Checked> checked_;
  rt::Dispatcher dispatcher_;
};

}  // namespace kukri::jit
