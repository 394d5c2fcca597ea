// Opens libcuda on first use, and turns its status codes into errors.
#pragma once

#include <string>

#include "runtime/cuda/driver_api.hpp"

namespace kukri::rt::cuda {

/// Why this machine has no GPU to use; empty if it has one. Throws if the driver is there but broken.
std::string why_absent();

/// Throws if there is no usable GPU.
const Driver& driver();

/// Whether an Error has told of a kernel's fault, after which the process cannot use the GPU.
bool has_reported_fault();

[[noreturn]] void refuse(Result result, const char* call);
inline void check(Result result, const char* call) {
  if (result != kSuccess) refuse(result, call);
}

/// Calls a driver function and throws if it fails.
#define KUKRI_CUDA(function, ...) ::kukri::rt::cuda::check(::kukri::rt::cuda::driver().function(__VA_ARGS__), #function)

/// A context until the host resets its device, forks or exits. That ends all that was made in it, though the
/// context's handle may live on. A driver older than CUDA 12 does not tell of a reset.
class Era {
 public:
  explicit Era(ContextHandle context);

  ContextHandle context() const { return context_; }
  bool is_over() const;

 private:
  ContextHandle context_;
  unsigned long long id_ = 0;
};

/// Makes a context current for its lifetime, then restores the host's own. A thread that had none keeps this one, as
/// it would after a call to the CUDA runtime.
class CurrentContext {
 public:
  explicit CurrentContext(ContextHandle context);
  ~CurrentContext();
  CurrentContext(const CurrentContext&) = delete;
  CurrentContext& operator=(const CurrentContext&) = delete;

 private:
  ContextHandle displaced_ = nullptr;
  bool restores_ = false;
};

/// For a host to which the current context says which GPU is current, and no context means GPU 0. From now on a thread
/// that had none keeps only that GPU's.
void keep_current_gpu();

/// Lets this thread load, allocate and free while a stream is being captured into a graph.
class RelaxedCapture {
 public:
  RelaxedCapture() { KUKRI_CUDA(cuThreadExchangeStreamCaptureMode, &mode_); }
  ~RelaxedCapture();
  RelaxedCapture(const RelaxedCapture&) = delete;
  RelaxedCapture& operator=(const RelaxedCapture&) = delete;

 private:
  int mode_ = kCaptureRelaxed;
};

}  // namespace kukri::rt::cuda
