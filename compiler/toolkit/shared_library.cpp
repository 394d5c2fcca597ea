#include "compiler/toolkit/shared_library.hpp"

#include <dlfcn.h>

#include "compiler/toolkit/stamp.hpp"
#include "runtime/support/fail.hpp"

namespace kukri::toolkit {

SharedLibrary::SharedLibrary(Part part) : path_(require(part)), handle_(dlopen(path_.c_str(), RTLD_NOW | RTLD_LOCAL)) {
  if (handle_ == nullptr) fail(ErrorKind::File, "{} cannot be loaded: {}", name_of(part), dlerror());
  identity_ = stamp_of(path_);
}

void* SharedLibrary::symbol(const std::string& name) const {
  void* const address = dlsym(handle_, name.c_str());
  if (address == nullptr) fail(ErrorKind::File, "{} has no function {}", path_, name);
  return address;
}

}  // namespace kukri::toolkit
