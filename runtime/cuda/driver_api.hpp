// The part of the CUDA Driver API that kukri calls, declared here so that building needs no toolkit.
// tests/unit/driver_api_test.cpp holds every line against the real cuda.h.
#pragma once

#include <cstddef>

// The tags are the driver's own, so that these are the same types as cuda.h's.
struct CUctx_st;
struct CUmod_st;
struct CUlib_st;
struct CUfunc_st;
struct CUstream_st;
struct CUevent_st;
struct CUuuid_st;
struct CUlinkState_st;
struct CUipcMemHandle_st;
struct CUgraph_st;
struct CUgraphNode_st;
struct CUuserObject_st;

namespace kukri::rt::cuda {

using Result = int;
using Address = unsigned long long;
using ContextHandle = CUctx_st*;
using ModuleHandle = CUmod_st*;
using LibraryHandle = CUlib_st*;
using FunctionHandle = CUfunc_st*;
using StreamHandle = CUstream_st*;
using EventHandle = CUevent_st*;
using LinkHandle = CUlinkState_st*;
using GraphHandle = CUgraph_st*;
using UserObjectHandle = CUuserObject_st*;
using StreamCallback = void (*)(StreamHandle, Result, void*);

// X(our name, cuda.h's name, value)
#define KUKRI_CUDA_CONSTANTS(X)                                                     \
  X(kSuccess, CUDA_SUCCESS, 0)                                                      \
  X(kOutOfMemory, CUDA_ERROR_OUT_OF_MEMORY, 2)                                      \
  X(kNotInitialized, CUDA_ERROR_NOT_INITIALIZED, 3)                                 \
  X(kStubLibrary, CUDA_ERROR_STUB_LIBRARY, 34)                                      \
  X(kNoDevice, CUDA_ERROR_NO_DEVICE, 100)                                           \
  X(kInvalidContext, CUDA_ERROR_INVALID_CONTEXT, 201)                               \
  X(kUnsupportedPtx, CUDA_ERROR_UNSUPPORTED_PTX_VERSION, 222)                       \
  X(kNotFound, CUDA_ERROR_NOT_FOUND, 500)                                           \
  X(kNotReady, CUDA_ERROR_NOT_READY, 600)                                           \
  X(kIllegalAddress, CUDA_ERROR_ILLEGAL_ADDRESS, 700)                               \
  X(kLaunchTimeout, CUDA_ERROR_LAUNCH_TIMEOUT, 702)                                 \
  X(kAssert, CUDA_ERROR_ASSERT, 710)                                                \
  X(kStackError, CUDA_ERROR_HARDWARE_STACK_ERROR, 714)                              \
  X(kLaunchFailed, CUDA_ERROR_LAUNCH_FAILED, 719)                                   \
  X(kMaxThreadsPerBlock, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 1)              \
  X(kMaxBlockDimX, CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X, 2)                          \
  X(kMaxBlockDimY, CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y, 3)                          \
  X(kMaxBlockDimZ, CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z, 4)                          \
  X(kMaxGridDimX, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X, 5)                            \
  X(kMaxGridDimY, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y, 6)                            \
  X(kMaxGridDimZ, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z, 7)                            \
  X(kMultiprocessorCount, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 16)             \
  X(kCapabilityMajor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 75)             \
  X(kCapabilityMinor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 76)             \
  X(kMaxSharedOptIn, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, 97)     \
  X(kFunctionMaxThreads, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 0)                \
  X(kFunctionSharedBytes, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, 1)                   \
  X(kFunctionConstantBytes, CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES, 2)                  \
  X(kFunctionLocalBytes, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES, 3)                     \
  X(kFunctionRegisters, CU_FUNC_ATTRIBUTE_NUM_REGS, 4)                              \
  X(kFunctionMaxDynamicShared, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 8)  \
  X(kFunctionSharedCarveout, CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT, 9) \
  X(kLimitStackSize, CU_LIMIT_STACK_SIZE, 0)                                        \
  X(kJitErrorLog, CU_JIT_ERROR_LOG_BUFFER, 5)                                       \
  X(kJitErrorLogSize, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, 6)                        \
  X(kJitLineInfo, CU_JIT_GENERATE_LINE_INFO, 13)                                    \
  X(kJitInputPtx, CU_JIT_INPUT_PTX, 1)                                              \
  X(kHostAllocPortable, CU_MEMHOSTALLOC_PORTABLE, 1)                                \
  X(kHostAllocMapped, CU_MEMHOSTALLOC_DEVICEMAP, 2)                                 \
  X(kHostRegisterMapped, CU_MEMHOSTREGISTER_DEVICEMAP, 2)                           \
  X(kIpcEnablePeer, CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS, 1)                          \
  X(kAttachGlobal, CU_MEM_ATTACH_GLOBAL, 1)                                         \
  X(kPointerMemoryType, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, 2)                        \
  X(kPointerIsManaged, CU_POINTER_ATTRIBUTE_IS_MANAGED, 8)                          \
  X(kPointerOrdinal, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, 9)                        \
  X(kDeviceMemory, CU_MEMORYTYPE_DEVICE, 2)                                         \
  X(kStreamNonBlocking, CU_STREAM_NON_BLOCKING, 1)                                  \
  X(kEventNoTiming, CU_EVENT_DISABLE_TIMING, 2)                                     \
  X(kLazyLoading, CU_MODULE_LAZY_LOADING, 2)                                        \
  X(kUserObjectNoSync, CU_USER_OBJECT_NO_DESTRUCTOR_SYNC, 1)                        \
  X(kUserObjectMove, CU_GRAPH_USER_OBJECT_MOVE, 1)                                  \
  X(kCaptureRelaxed, CU_STREAM_CAPTURE_MODE_RELAXED, 2)

// X(the symbol that libcuda exports, parameters...). Each returns a Result; an enum parameter is an int here.
#define KUKRI_CUDA_FUNCTIONS(X)                                                                                      \
  X(cuInit, unsigned)                                                                                                \
  X(cuDriverGetVersion, int*)                                                                                        \
  X(cuGetErrorName, Result, const char**)                                                                            \
  X(cuGetErrorString, Result, const char**)                                                                          \
  X(cuDeviceGetCount, int*)                                                                                          \
  X(cuDeviceGet, int*, int)                                                                                          \
  X(cuDeviceGetName, char*, int, int)                                                                                \
  X(cuDeviceGetAttribute, int*, int, int)                                                                            \
  X(cuDeviceGetUuid_v2, CUuuid_st*, int)                                                                             \
  X(cuCtxGetDevice, int*)                                                                                            \
  X(cuStreamIsCapturing, StreamHandle, int*)                                                                         \
  X(cuDevicePrimaryCtxRetain, ContextHandle*, int)                                                                   \
  X(cuCtxGetCurrent, ContextHandle*)                                                                                 \
  X(cuCtxSetCurrent, ContextHandle)                                                                                  \
  X(cuCtxGetLimit, std::size_t*, int)                                                                                \
  X(cuCtxSynchronize, void)                                                                                          \
  X(cuMemGetInfo_v2, std::size_t*, std::size_t*)                                                                     \
  X(cuMemAlloc_v2, Address*, std::size_t)                                                                            \
  X(cuMemAllocManaged, Address*, std::size_t, unsigned)                                                              \
  X(cuMemFree_v2, Address)                                                                                           \
  X(cuMemHostAlloc, void**, std::size_t, unsigned)                                                                   \
  X(cuMemFreeHost, void*)                                                                                            \
  X(cuMemHostRegister_v2, void*, std::size_t, unsigned)                                                              \
  X(cuMemHostUnregister, void*)                                                                                      \
  X(cuMemHostGetDevicePointer_v2, Address*, void*, unsigned)                                                         \
  X(cuMemGetAddressRange_v2, Address*, std::size_t*, Address)                                                        \
  X(cuPointerGetAttributes, unsigned, int*, void**, Address)                                                         \
  X(cuIpcGetMemHandle, CUipcMemHandle_st*, Address)                                                                  \
  X(cuIpcOpenMemHandle_v2, Address*, CUipcMemHandle_st, unsigned)                                                    \
  X(cuIpcCloseMemHandle, Address)                                                                                    \
  X(cuMemcpyAsync, Address, Address, std::size_t, StreamHandle)                                                      \
  X(cuMemsetD8Async, Address, unsigned char, std::size_t, StreamHandle)                                              \
  X(cuStreamCreate, StreamHandle*, unsigned)                                                                         \
  X(cuStreamDestroy_v2, StreamHandle)                                                                                \
  X(cuStreamSynchronize, StreamHandle)                                                                               \
  X(cuStreamAddCallback, StreamHandle, StreamCallback, void*, unsigned)                                              \
  X(cuStreamQuery, StreamHandle)                                                                                     \
  X(cuStreamGetCaptureInfo_v2, StreamHandle, int*, unsigned long*, GraphHandle*, CUgraphNode_st* const**,            \
    std::size_t*)                                                                                                    \
  X(cuUserObjectCreate, UserObjectHandle*, void*, void (*)(void*), unsigned, unsigned)                               \
  X(cuUserObjectRelease, UserObjectHandle, unsigned)                                                                 \
  X(cuGraphRetainUserObject, GraphHandle, UserObjectHandle, unsigned, unsigned)                                      \
  X(cuStreamGetCtx, StreamHandle, ContextHandle*)                                                                    \
  X(cuStreamWaitEvent, StreamHandle, EventHandle, unsigned)                                                          \
  X(cuThreadExchangeStreamCaptureMode, int*)                                                                         \
  X(cuEventCreate, EventHandle*, unsigned)                                                                           \
  X(cuEventDestroy_v2, EventHandle)                                                                                  \
  X(cuEventRecord, EventHandle, StreamHandle)                                                                        \
  X(cuEventQuery, EventHandle)                                                                                       \
  X(cuEventSynchronize, EventHandle)                                                                                 \
  X(cuEventElapsedTime, float*, EventHandle, EventHandle)                                                            \
  X(cuLinkCreate_v2, unsigned, int*, void**, LinkHandle*)                                                            \
  X(cuLinkAddData_v2, LinkHandle, int, void*, std::size_t, const char*, unsigned, int*, void**)                      \
  X(cuLinkComplete, LinkHandle, void**, std::size_t*)                                                                \
  X(cuLinkDestroy, LinkHandle)                                                                                       \
  X(cuModuleLoadDataEx, ModuleHandle*, const void*, unsigned, int*, void**)                                          \
  X(cuModuleUnload, ModuleHandle)                                                                                    \
  X(cuModuleGetFunction, FunctionHandle*, ModuleHandle, const char*)                                                 \
  X(cuModuleGetGlobal_v2, Address*, std::size_t*, ModuleHandle, const char*)                                         \
  X(cuFuncGetAttribute, int*, int, FunctionHandle)                                                                   \
  X(cuFuncSetAttribute, FunctionHandle, int, int)                                                                    \
  X(cuOccupancyMaxActiveBlocksPerMultiprocessor, int*, FunctionHandle, int, std::size_t)                             \
  X(cuLaunchKernel, FunctionHandle, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,            \
    StreamHandle, void**, void**)                                                                                    \
  X(cuLaunchCooperativeKernel, FunctionHandle, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, \
    StreamHandle, void**)

// Those of CUDA 12, which stay null with an older driver.
#define KUKRI_CUDA_NEWER_FUNCTIONS(X)                                                               \
  X(cuCtxGetId, ContextHandle, unsigned long long*)                                                 \
  X(cuStreamGetId, StreamHandle, unsigned long long*)                                               \
  X(cuLibraryLoadData, LibraryHandle*, const void*, int*, void**, unsigned, int*, void**, unsigned) \
  X(cuModuleGetLoadingMode, int*)                                                                   \
  X(cuLibraryGetModule, ModuleHandle*, LibraryHandle)                                               \
  X(cuLibraryUnload, LibraryHandle)

#define KUKRI_DECLARE(name, theirs, value) inline constexpr int name = value;
KUKRI_CUDA_CONSTANTS(KUKRI_DECLARE)
#undef KUKRI_DECLARE

struct Driver {
#define KUKRI_DECLARE(name, ...) Result (*name)(__VA_ARGS__) = nullptr;
  KUKRI_CUDA_FUNCTIONS(KUKRI_DECLARE)
  KUKRI_CUDA_NEWER_FUNCTIONS(KUKRI_DECLARE)
#undef KUKRI_DECLARE
};

}  // namespace kukri::rt::cuda
