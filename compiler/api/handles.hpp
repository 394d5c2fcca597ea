// What the handles of <kukri/kukri.h> are.
#pragma once

#include <kukri/kukri.h>

#include <deque>

#include "compiler/api/callee.hpp"
#include "compiler/ufunc/runner.hpp"
#include "runtime/api/errors.hpp"

namespace kukri::api {

/// A module with the code that has been compiled from it. The code is kept apart from the source, which another
/// module may have to keep alive; so two modules that take each other's functions make no cycle.
struct Program {
  jit::Module& module() const { return *source->module; }

  std::shared_ptr<Source> source;
  rt::LongMutex mutex;
  std::map<std::string, std::shared_ptr<Callee<jit::Kernel>>> kernels;
  std::map<std::string, ufunc::Runner> ufuncs;
  Warnings warnings;
  std::deque<std::string> files;
};

}  // namespace kukri::api

struct kukri_module {
  std::shared_ptr<kukri::api::Program> program;
};

struct kukri_kernel {
  std::shared_ptr<kukri::api::Program> program;
  kukri::api::Callee<kukri::jit::Kernel>& callee;
};

struct kukri_ufunc {
  std::shared_ptr<kukri::api::Program> program;
  kukri::ufunc::Runner& runner;
};

struct kukri_value {
  std::vector<std::shared_ptr<kukri::api::Source>> sources;  ///< Its own, and its contract's.
  kukri::values::Value value;
  kukri::Type contract = {};  ///< A function type, or a tuple of them, if it has been checked.
};

namespace kukri::api {

using Given = std::span<const kukri_argument>;

/// Like guarded(), and an error keeps its diagnostics.
kukri_error* compiling(const std::function<void()>& work) noexcept;
/// Null if there are none.
kukri_error* report_of(const std::vector<Diagnostic>& warnings);

inline Given given_at(const kukri_argument* arguments, std::size_t count) {
  return {count > 0 ? required(arguments, "arguments") : nullptr, count};
}

/// A short cut for real numbers and aligned device arrays in C order. Returns false at anything else, or at any fault.
bool pack_plain(Given given, rt::Arguments& packed);
/// The other modules whose functions or classes are among the arguments.
Guests guests_in(Given given, const Program& host);
/// Appends the caller's arguments. `first` is the position of the parameter that takes the first.
void pack(jit::Kernel& kernel, Layouts& layouts, const rt::DeviceInfo& device, Given given, std::size_t first,
          rt::Arguments& packed);
/// The caller's arguments as a ufunc takes them.
values::Values operands_of(kukri_ufunc& ufunc, const rt::DeviceInfo& device, Given given);

}  // namespace kukri::api
