/* Stands in for libcuda.so.1. Device memory is the host's, and a launch does nothing. test_driver_faults.py adds the
 * functions that only have to succeed. It aborts where a real driver may crash, hang or free someone else's memory. */
#define _GNU_SOURCE
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { kOutOfMemory = 2, kInvalidContext = 201, kNotReady = 600, kMostBlocks = 256 };

/* The tests set and read these. */
int mock_sticky_error, mock_load_error, mock_modules, mock_libraries, mock_events, mock_is_capturing, mock_is_busy;
size_t mock_free_bytes = 1 << 20;

static pid_t process;
static unsigned long long context_id = 1;
static _Thread_local void* current;
static struct {
  void* address;
  size_t bytes;
} blocks[kMostBlocks];

static int setting(const char* name, int otherwise) { return getenv(name) ? atoi(getenv(name)) : otherwise; }

static int status(void) {
  if (process != getpid()) abort();
  return mock_sticky_error;
}

int cuInit(unsigned flags) {
  process = getpid();
  return setting("MOCK_INIT_ERROR", 0);
}

int cuGetErrorName(int error, const char** name) { return *name = "MOCK_ERROR", 0; }
int cuGetErrorString(int error, const char** text) { return *text = "the mock refuses", 0; }
int cuDriverGetVersion(int* version) { return *version = setting("MOCK_VERSION", 12000), 0; }
int cuDeviceGetCount(int* count) { return *count = setting("MOCK_DEVICES", 1), 0; }
int cuDeviceGet(int* device, int ordinal) { return *device = ordinal, 0; }
int cuGetExportTable(const void** table, const void* id) { return 1; } /* NVRTC and nvJitLink call it unchecked. */
int cuDeviceGetName(char* name, int size, int device) { return strcpy(name, "Mock GPU"), 0; }

int cuDeviceGetAttribute(int* value, int which, int device) {
  const int architecture = setting("MOCK_ARCHITECTURE", 80);
  return *value = which == 75 ? architecture / 10 : which == 76 ? architecture % 10 : 1024, 0;
}

int cuDevicePrimaryCtxRetain(void** context, int device) { return *context = &context_id, status(); }
int cuCtxGetCurrent(void** context) { return status(), *context = current, 0; }
int cuCtxSetCurrent(void* context) { return current = context, 0; }
int cuCtxGetId(void* context, unsigned long long* id) { return status(), *id = context_id, 0; }
int cuMemGetInfo_v2(size_t* free, size_t* total) { return *free = mock_free_bytes, *total = 1 << 20, status(); }

int cuStreamIsCapturing(void* stream, int* capturing) {
  return *capturing = mock_is_capturing, stream == (void*)2 && current == NULL ? kInvalidContext : status();
}

int cuStreamCreate(uintptr_t* stream, unsigned flags) {
  static uintptr_t last = 2;
  return *stream = __atomic_add_fetch(&last, 1, __ATOMIC_SEQ_CST), status();
}

int cuStreamGetId(uintptr_t stream, unsigned long long* id) { return *id = stream, status(); }

int cuEventCreate(unsigned long long* event, unsigned flags) {
  __atomic_add_fetch(&mock_events, 1, __ATOMIC_SEQ_CST);
  return *event = context_id, status();
}

int cuEventQuery(unsigned long long event) {
  if (event != context_id) abort();
  return mock_is_busy ? kNotReady : status();
}

int cuEventDestroy_v2(unsigned long long event) {
  if (event != context_id) abort();
  __atomic_sub_fetch(&mock_events, 1, __ATOMIC_SEQ_CST);
  return status();
}

int cuMemAlloc_v2(void** address, size_t bytes) {
  if (status() != 0 || bytes > mock_free_bytes) return status() != 0 ? status() : kOutOfMemory;
  int i = 0;
  while (blocks[i].address != NULL) ++i;
  *address = blocks[i].address = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  mock_free_bytes -= blocks[i].bytes = bytes;
  return madvise(*address, bytes, MADV_DONTFORK);
}

int cuMemFree_v2(void* address) {
  for (int i = 0; i < kMostBlocks; ++i) {
    if (blocks[i].address != address) continue;
    munmap(address, blocks[i].bytes);
    blocks[i].address = NULL;
    mock_free_bytes += blocks[i].bytes;
    return status();
  }
  abort();
}

int cuMemAllocManaged(void** address, size_t bytes, unsigned flags) { return cuMemAlloc_v2(address, bytes); }
int cuMemHostAlloc(void** address, size_t bytes, unsigned flags) { return cuMemAlloc_v2(address, bytes); }
int cuMemFreeHost(void* address) { return cuMemFree_v2(address); }
int cuMemcpyAsync(void* to, const void* from, size_t bytes, void* stream) { return memmove(to, from, bytes), status(); }

int cuDevicePrimaryCtxReset_v2(int device) {
  for (int i = 0; i < kMostBlocks; ++i) {
    if (blocks[i].address != NULL) cuMemFree_v2(blocks[i].address);
  }
  ++context_id;
  return mock_modules = 0;
}

int cuModuleLoadDataEx(unsigned long long* module, const void* code, unsigned count, int* names, void** values) {
  if (status() != 0 || mock_load_error != 0) return status() != 0 ? status() : mock_load_error;
  __atomic_add_fetch(&mock_modules, 1, __ATOMIC_SEQ_CST);
  return *module = context_id, 0;
}

int cuModuleUnload(unsigned long long module) {
  if (module != context_id) abort();
  __atomic_sub_fetch(&mock_modules, 1, __ATOMIC_SEQ_CST);
  return status();
}

int cuLibraryLoadData(void) { return __atomic_add_fetch(&mock_libraries, 1, __ATOMIC_SEQ_CST), status(); }
int cuLibraryUnload(void) { return __atomic_sub_fetch(&mock_libraries, 1, __ATOMIC_SEQ_CST), status(); }
int cuLibraryGetModule(unsigned long long* module, void* library) { return *module = context_id, status(); }

int cuModuleGetGlobal_v2(void** address, size_t* bytes, void* module, const char* name) {
  static uint64_t global[8];
  return *address = global, status();
}

int cuFuncGetAttribute(int* value, int which, void* function) { return *value = which == 0 ? 1024 : 0, status(); }
