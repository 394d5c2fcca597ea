// The files that kernels are shipped in. The command and the Python package both make them here.
#pragma once

#include "compiler/aot/library.hpp"

namespace kukri::aot {

/// Paths and their bytes; no path is standard output.
using Files = std::vector<std::pair<std::string, std::string>>;

struct Order {
  std::vector<NamedJob> jobs;
  std::string emit;    ///< "library", "ptx", "cubin", "llvm", "ir" or "types".
  std::string output;  ///< For a library, what ".h" and ".o" are added to.
  std::vector<std::string> architectures;
  std::string manifest = {};
  bool cubins = false;
  codegen::Abi abi = codegen::Abi::Kukri;
  std::string symbol = {};  ///< For a sole entry.
  RecordNames record_names = {};
};

struct Products {
  Files files;
  std::vector<Described> kernels;
  std::vector<std::string> linked_files = {};
  std::vector<Diagnostic> warnings = {};
  std::vector<Signature> signatures = {};  ///< Of bare code's entries, with their results.
};

/// It writes nothing.
Products produce(const Order& order);

/// No file is replaced until every one has been written beside its place, and `meanwhile` has run. None may be one of
/// `inputs`.
void write_files(const Files& files, const std::vector<std::string>& inputs,
                 const std::function<void()>& meanwhile = {});

}  // namespace kukri::aot
