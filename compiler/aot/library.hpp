// Compiles kernels ahead of time, into a header and an object file that need only libkukri_runtime.
#pragma once

#include "compiler/aot/manifest.hpp"
#include "compiler/aot/structs.hpp"

namespace kukri::aot {

struct LibraryRequest {
  std::string name;  ///< The launchers' prefix in C, and their namespace in C++.
  std::vector<NamedJob> kernels;
  std::vector<std::string> architectures;
  bool cubins = false;  ///< Beside the PTX. A kernel with linked code has only cubins.
  RecordNames record_names = {};
};

struct Library {
  std::string header, object;
  std::vector<Described> kernels;
  std::vector<Diagnostic> warnings;
  std::vector<std::string> linked_files;
};

/// The same request gives the same bytes.
Library compile_library(const LibraryRequest& request);

}  // namespace kukri::aot
