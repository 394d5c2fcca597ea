#include "runtime/cuda/driver.hpp"

#include <dlfcn.h>
#include <unistd.h>

#include "runtime/fail.hpp"

namespace kukri::rt::cuda {
namespace {

constexpr const char* kLibrary = "libcuda.so.1";

std::string describe(const Driver& api, Result result) {
  const char* name = nullptr;
  const char* text = nullptr;
  if (api.cuGetErrorName(result, &name) != kSuccess || api.cuGetErrorString(result, &text) != kSuccess) {
    return fmt::format("error {}", result);
  }
  return fmt::format("{} ({})", text, name);
}

struct Library {
  Driver api;
  std::string absent;
  std::string broken;
  pid_t process = getpid();

  Library() {
    void* const handle = dlopen(kLibrary, RTLD_NOW | RTLD_LOCAL);
    if (handle == nullptr) {
      const std::string reason = dlerror();
      if (reason.starts_with(fmt::format("{}: cannot open shared object file", kLibrary))) {
        absent = fmt::format("no NVIDIA driver is installed ({} was not found)", kLibrary);
      } else {
        broken = reason;
      }
      return;
    }
#define KUKRI_BIND(name, ...) bind(handle, #name, api.name);
    KUKRI_CUDA_FUNCTIONS(KUKRI_BIND)
#undef KUKRI_BIND
    if (broken.empty()) start();
  }

  template <class Function>
  void bind(void* handle, const char* name, Function& function) {
    function = reinterpret_cast<Function>(dlsym(handle, name));
    if (function == nullptr) broken = fmt::format("it is too old: {} has no {}", kLibrary, name);
  }

  void start() {
    int count = 0;
    Result result = api.cuInit(0);
    if (result == kSuccess) result = api.cuDeviceGetCount(&count);
    if (result == kStubLibrary) {
      absent = fmt::format("no NVIDIA driver is installed ({} is the toolkit's stub)", kLibrary);
    } else if (result == kNoDevice || (result == kSuccess && count == 0)) {
      absent = "the NVIDIA driver finds no device";
    } else if (result != kSuccess) {
      broken = describe(api, result);
    }
  }
};

const Library& library() {
  static const auto* const instance = new Library;
  if (!instance->broken.empty()) {
    fail(ErrorKind::Device, "the NVIDIA driver cannot be used: {}; set KUKRI_TARGET=cpu to run without it",
         instance->broken);
  }
  return *instance;
}

}  // namespace

std::string why_absent() { return library().absent; }

const Driver& driver() {
  const Library& loaded = library();
  if (!loaded.absent.empty()) fail(ErrorKind::Device, "there is no GPU: {}", loaded.absent);
  return loaded.api;
}

void check(Result result, const char* call) {
  if (result == kSuccess) return;
  const bool forked = library().process != getpid();
  fail(ErrorKind::Device, "{} failed: {}{}", call, describe(driver(), result),
       forked ? "; a process cannot use the GPU after a fork from one that did, so start it with spawn" : "");
}

CurrentContext::CurrentContext(ContextHandle context) {
  ContextHandle current = nullptr;
  KUKRI_CUDA(cuCtxGetCurrent, &current);
  if (current == context) return;
  KUKRI_CUDA(cuCtxSetCurrent, context);
  displaced_ = current;
}

// These two undo a call that succeeded, and a destructor has no one to tell if the driver has died since.
// NOLINTBEGIN(bugprone-exception-escape): driver() has succeeded once, so it cannot throw.
CurrentContext::~CurrentContext() {
  if (displaced_ != nullptr) driver().cuCtxSetCurrent(displaced_);
}

RelaxedCapture::~RelaxedCapture() { driver().cuThreadExchangeStreamCaptureMode(&mode_); }
// NOLINTEND(bugprone-exception-escape)

}  // namespace kukri::rt::cuda
