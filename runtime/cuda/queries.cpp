#include "runtime/cuda/queries.hpp"

#include "runtime/cuda/driver.hpp"

namespace kukri::rt::cuda {
namespace {

int handle_of(int ordinal) {
  int handle = 0;
  KUKRI_CUDA(cuDeviceGet, &handle, ordinal);
  return handle;
}

}  // namespace

int device_attribute(int ordinal, int which) {
  int value = 0;
  KUKRI_CUDA(cuDeviceGetAttribute, &value, which, handle_of(ordinal));
  return value;
}

std::array<std::uint8_t, 16> device_uuid(int ordinal) {
  std::array<std::uint8_t, 16> bytes{};
  KUKRI_CUDA(cuDeviceGetUuid_v2, reinterpret_cast<CUuuid_st*>(bytes.data()), handle_of(ordinal));
  return bytes;
}

ContextHandle current_context() {
  ContextHandle context = nullptr;
  KUKRI_CUDA(cuCtxGetCurrent, &context);
  return context;
}

void set_current_context(ContextHandle context) { KUKRI_CUDA(cuCtxSetCurrent, context); }

std::optional<int> current_ordinal() {
  if (current_context() == nullptr) return std::nullopt;
  int device = 0;
  KUKRI_CUDA(cuCtxGetDevice, &device);
  return device;
}

ContextHandle context_of(void* stream) {
  ContextHandle context = nullptr;
  KUKRI_CUDA(cuStreamGetCtx, static_cast<StreamHandle>(stream), &context);
  return context;
}

Place place_of(const void* address) {
  int type = 0;
  int is_managed = 0;
  int ordinal = 0;
  std::array names = {kPointerMemoryType, kPointerIsManaged, kPointerOrdinal};
  std::array<void*, 3> values = {&type, &is_managed, &ordinal};
  KUKRI_CUDA(cuPointerGetAttributes, names.size(), names.data(), values.data(), reinterpret_cast<Address>(address));
  if (type == kDeviceMemory && is_managed == 0) return {ordinal};
  return {.is_pageable = type == 0 && is_managed == 0};
}

bool is_capturing(void* stream) {
  // The default stream cannot be captured, and asking about it during another's capture is an error.
  if (stream == nullptr) return false;
  int status = 0;
  const Result result = driver().cuStreamIsCapturing(static_cast<StreamHandle>(stream), &status);
  // The per-thread default stream is the current context's, and a new thread has none.
  if (result != kInvalidContext) check(result, "cuStreamIsCapturing");
  return status != 0;
}

}  // namespace kukri::rt::cuda
