// How a function is to be compiled.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "compiler/source/name.hpp"
#include "compiler/types/signature.hpp"

namespace kukri {

namespace values {
struct Linked;
}

/// What `njit` declares of a function. A kernel's call of it converts as a call on the host does.
struct CpuDeclarations {
  /// Each has one type for each parameter. `none` stands for a type that kernels lack, and takes anything.
  std::vector<Signature> signatures;
  std::vector<std::pair<Name, Type>> locals;
};

/// What `cuda.jit` takes besides signatures. A whole compilation has them too, on top of each function's own.
struct Options {
  bool operator==(const Options&) const = default;
  /// A function's own, with what its compilation adds.
  Options under(const Options& compilation) const;
  bool raises_on_zero_division() const { return python_errors.value_or(debug); }

  bool fastmath = false;
  bool debug = false;
  bool lineinfo = false;
  bool sanitize = false;
  /// If it is not given, a device function follows its kernel, and a kernel its compilation. Code that has nobody to
  /// report to is unchecked without it.
  std::optional<bool> boundscheck;
  /// kukri wrote it. Its own indices need no check, and its threads share nothing that it does not order.
  bool is_generated = false;
  bool optimize = true;
  bool force_inline = false;
  bool weak_literals = false;
  int max_registers = 0;
  /// Threads a block, then optionally blocks a multiprocessor and blocks a cluster.
  std::vector<int> launch_bounds;
  int shared_carveout = -1;
  bool cache = false;
  std::string cache_folder;  ///< Empty for the usual one.
  std::vector<std::shared_ptr<const values::Linked>> link;
  std::shared_ptr<const CpuDeclarations> cpu;  ///< Null unless there are any.
  bool fma = true;
  std::optional<bool> python_errors;  ///< Whether `error_model` is "python", if it is given.
};

}  // namespace kukri
