#include "runtime/cuda/ipc.hpp"

#include "runtime/cuda/device.hpp"

struct CUipcMemHandle_st {
  kukri::rt::cuda::IpcHandle bytes;
};

namespace kukri::rt::cuda {

Exported export_memory(int ordinal, const void* address) {
  const CurrentContext current(primary_context(ordinal));
  open_device(ordinal).expose(address, Reach::OtherProcesses);
  Address start = 0;
  CUipcMemHandle_st handle{};
  KUKRI_CUDA(cuMemGetAddressRange_v2, &start, nullptr, reinterpret_cast<Address>(address));
  KUKRI_CUDA(cuIpcGetMemHandle, &handle, start);
  return {handle.bytes, reinterpret_cast<Address>(address) - start};
}

Imported import_memory(int ordinal, const IpcHandle& handle) {
  const Era era(primary_context(ordinal));
  const CurrentContext current(era.context());
  Address start = 0;
  KUKRI_CUDA(cuIpcOpenMemHandle_v2, &start, CUipcMemHandle_st{handle}, kIpcEnablePeer);
  Imported imported{{reinterpret_cast<std::byte*>(start), [era, start](std::byte*) {
                       release(era, [start](const Driver& api) {
                         api.cuCtxSynchronize();  // A kernel may still be using it.
                         api.cuIpcCloseMemHandle(start);
                       });
                     }}};
  KUKRI_CUDA(cuMemGetAddressRange_v2, nullptr, &imported.size, start);
  return imported;
}

}  // namespace kukri::rt::cuda
