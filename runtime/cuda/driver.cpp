#include "runtime/cuda/driver.hpp"

#include <dlfcn.h>
#include <pthread.h>

#include <atomic>

#include "runtime/cuda/callbacks.hpp"
#include "runtime/support/coded_error.hpp"
#include "runtime/support/fork.hpp"

namespace kukri::rt::cuda {
namespace {

constexpr const char* kLibrary = "libcuda.so.1";

/// Null until the driver has started, and again in a forked child. There its locks may be held and its memory is
/// unmapped, so nothing may call it.
std::atomic<const Driver*> usable = nullptr;
std::atomic<bool> is_forked = false;
std::atomic<bool> is_fault_reported = false;
std::atomic<bool> keeps_current_gpu = false;
[[maybe_unused]] const int registered = pthread_atfork(nullptr, nullptr, [] {
  if (usable.exchange(nullptr) != nullptr) is_forked = true;
});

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
#define KUKRI_BIND(name, ...) api.name = reinterpret_cast<decltype(api.name)>(dlsym(handle, #name));
    KUKRI_CUDA_NEWER_FUNCTIONS(KUKRI_BIND)
#undef KUKRI_BIND
    if (broken.empty()) start();
  }

  template <class Function>
  void bind(void* handle, const char* name, Function& function) {
    function = reinterpret_cast<Function>(dlsym(handle, name));
    if (function == nullptr) broken = fmt::format("it is older than CUDA 11.4 ({} has no {})", kLibrary, name);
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
      if (result == kNotInitialized) broken += ", as happens after a fork from a process that has used the GPU";
    }
  }
};

const Library& library() {
  static std::atomic<const Library*> instance = nullptr;
  if (instance == nullptr) {
    const ForkDelay delay;
    static const Library* const made = new Library;
    if (made->absent.empty() && made->broken.empty()) usable = &made->api;
    instance = made;
  }
  const Library& loaded = *instance;
  if (!loaded.broken.empty()) {
    fail(kNoDriver, "the NVIDIA driver cannot be used: {}; set KUKRI_TARGET=cpu to run without it", loaded.broken);
  }
  return loaded;
}

bool is_sticky(Result result) {
  return result == kIllegalAddress || result == kLaunchTimeout || result == kAssert ||
         (result >= kStackError && result <= kLaunchFailed);
}

std::string_view advice_on(Result result) {
  if (result == kUnsupportedPtx) return "; the driver is too old for this code, so update it";
  return is_sticky(result) ? "; an earlier kernel has faulted, and this process cannot use the GPU again" : "";
}

}  // namespace

std::string why_absent() { return library().absent; }

const Driver& driver() {
  if (const Driver* const api = usable.load(std::memory_order_acquire)) return *api;
  if (is_forked)
    fail(ErrorKind::Device, "a process cannot use the GPU after a fork from one that did, so start it with spawn");
  const Library& loaded = library();
  if (!loaded.absent.empty()) fail(kNoDriver, "there is no GPU: {}", loaded.absent);
  return loaded.api;
}

bool has_reported_fault() { return is_fault_reported; }

void refuse(Result result, const char* call) {
  if (is_sticky(result)) is_fault_reported = true;
  fail(ErrorKind::Device, "{} failed: {}{}", call, describe(driver(), result), advice_on(result));
}

Era::Era(ContextHandle context) : context_(context) {
  if (driver().cuCtxGetId != nullptr) KUKRI_CUDA(cuCtxGetId, context, &id_);
}

bool Era::is_over() const {
  const Driver* const api = usable;
  if (api == nullptr) return true;
  unsigned long long id = 0;
  return api->cuCtxGetId != nullptr && (api->cuCtxGetId(context_, &id) != kSuccess || id != id_);
}

void keep_current_gpu() { keeps_current_gpu = true; }

CurrentContext::CurrentContext(ContextHandle context) {
  if (is_in_callback()) fail(ErrorKind::Device, "a stream's callback cannot use the GPU, which is waiting for it");
  ContextHandle current = nullptr;
  KUKRI_CUDA(cuCtxGetCurrent, &current);
  if (current == context) return;
  KUKRI_CUDA(cuCtxSetCurrent, context);
  displaced_ = current;
  int device = 0;
  if (current == nullptr && keeps_current_gpu) KUKRI_CUDA(cuCtxGetDevice, &device);
  restores_ = current != nullptr || device != 0;
}

// These two undo a call that succeeded, and a destructor has no one to tell if the driver has died since.
// NOLINTBEGIN(bugprone-exception-escape): driver() has succeeded once, so it cannot throw.
CurrentContext::~CurrentContext() {
  if (restores_) driver().cuCtxSetCurrent(displaced_);
}

RelaxedCapture::~RelaxedCapture() { driver().cuThreadExchangeStreamCaptureMode(&mode_); }
// NOLINTEND(bugprone-exception-escape)

}  // namespace kukri::rt::cuda
