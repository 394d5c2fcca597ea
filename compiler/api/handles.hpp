// What the handles of <kukri/kukri.h> are.
#pragma once

#include <kukri/kukri.h>

#include <set>

#include "compiler/jit/module.hpp"
#include "compiler/ufunc/runner.hpp"
#include "runtime/api/errors.hpp"
#include "runtime/support/fork.hpp"

namespace kukri::api {

/// A module with the code that has been compiled from it. The code is kept apart from the source, which another
/// module may have to keep alive; so two modules that take each other's functions make no cycle.
struct Program {
  std::shared_ptr<jit::Module> source;
  rt::LongMutex mutex;
  std::set<std::shared_ptr<jit::Module>> guests;  ///< The modules whose values its kernels have been passed.
  std::map<std::string, jit::Kernel> kernels;
  std::map<std::string, ufunc::Runner> ufuncs;
};

}  // namespace kukri::api

struct kukri_module {
  std::shared_ptr<kukri::api::Program> program;
};

struct kukri_kernel {
  std::shared_ptr<kukri::api::Program> program;
  kukri::jit::Kernel& kernel;
};

struct kukri_ufunc {
  std::shared_ptr<kukri::api::Program> program;
  kukri::ufunc::Runner& runner;
};

struct kukri_value {
  std::shared_ptr<kukri::jit::Module> source;
  kukri::values::Value value;
};

namespace kukri::api {

/// Like guarded(), and an error keeps its diagnostics.
kukri_error* compiling(const std::function<void()>& work) noexcept;

/// Appends the caller's arguments.
void pack(kukri_kernel& kernel, const rt::DeviceInfo& device, std::span<const kukri_argument> given,
          rt::Arguments& packed);
/// The caller's arguments as a ufunc takes them.
values::Values operands_of(kukri_ufunc& ufunc, const rt::DeviceInfo& device, std::span<const kukri_argument> given);

}  // namespace kukri::api
