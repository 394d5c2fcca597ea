// A library of the toolkit, opened on demand. It is never closed.
#pragma once

#include "compiler/toolkit/toolkit.hpp"

namespace kukri::toolkit {

class SharedLibrary {
 public:
  /// Throws if it is missing or cannot be loaded.
  explicit SharedLibrary(Part part);

  const std::string& path() const { return path_; }
  /// Its path, size and time of modification, which change when it is replaced.
  const std::string& identity() const { return identity_; }
  /// The CUDA version in its name: 12 or 13.
  int major_version() const { return std::stoi(path_.substr(path_.rfind('.') + 1)); }

  /// Throws if there is no such function.
  template <class Function>
  Function* function(const std::string& name) const {
    return reinterpret_cast<Function*>(symbol(name));
  }

 private:
  void* symbol(const std::string& name) const;

  std::string path_, identity_;
  void* handle_;
};

}  // namespace kukri::toolkit
