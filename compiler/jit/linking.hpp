// Links a kernel with the CUDA C++, PTX and binaries that its `link=` options name.
#pragma once

#include "compiler/codegen/codegen.hpp"
#include "compiler/jit/cache.hpp"
#include "compiler/toolkit/linker.hpp"

namespace kukri::jit {

/// Whether its PTX is incomplete until it has been linked.
bool needs_linking(const codegen::Entry& entry);

/// The linked code of one module's entries, read and compiled for one architecture.
class Linking {
 public:
  /// A C++ source is compiled once in a process, and with the cache on, once for all.
  Linking(std::span<const codegen::Entry> entries, const std::string& architecture);

  /// Adds all that the cubin depends on, the kernel's own PTX aside.
  void add_to(CacheKey& key) const;
  std::string cubin(const std::string& ptx) const;
  /// The files that it read, and the user's headers that they name.
  const std::vector<std::string>& files() const { return files_; }

 private:
  toolkit::LinkOptions options_;
  std::string name_;
  std::vector<toolkit::LinkInput> inputs_;
  std::vector<std::string> files_;
};

}  // namespace kukri::jit
