/* Stands in for libcuda.so.1. Device memory is the host's, and a launch does nothing. test_driver_faults.py adds the
 * functions that only have to succeed. It aborts where a real driver may crash, hang or free someone else's memory. */
#define _GNU_SOURCE
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
  kOutOfMemory = 2,
  kInvalidContext = 201,
  kInvalidHandle = 400,
  kNotFound = 500,
  kNotReady = 600,
  kCaptureImplicit = 906,
  kMostBlocks = 8192
};
/* A context is this plus its device. A stream or a function has its context in its low bits. */
enum { kFirstContext = 0x100, kContextBits = 0xFFF };

/* The tests set and read these. */
int mock_sticky_error, mock_load_error, mock_modules, mock_libraries, mock_events, mock_is_capturing, mock_allocations;
/* Whether the streams that kukri knows have work, and whether one that it has never seen has. */
_Atomic int mock_is_busy, mock_is_busy_elsewhere;
/* The calls that would have waited for that work, and held up every launch. */
_Atomic int mock_stalls;
_Atomic int mock_records;
size_t mock_free_bytes;
/* If it is not -1, the next launch raises at its first site. It is the number of the parameter that holds the ticket.
 */
int mock_raises = -1;
/* What cuPointerGetAttributes says of every address, if it is not -1. */
int mock_holder = -1;
/* Each wait, copy and launch, with its GPU. */
char mock_log[1 << 12];

static pid_t process;
static size_t total_bytes;
static unsigned long long context_id = 1;
static _Thread_local uintptr_t current;
static uint64_t channel[3];
static struct {
  void* address;
  size_t bytes;
  int is_pinned;
} blocks[kMostBlocks];
static struct {
  void (*destroy)(void*);
  void* data;
} user_objects[kMostBlocks];
static int user_object_count;

static int setting(const char* name, int otherwise) { return getenv(name) ? atoi(getenv(name)) : otherwise; }

static int status(void) {
  if (process != getpid()) abort();
  return mock_sticky_error;
}

static void stall(void) { mock_stalls += mock_is_busy || mock_is_busy_elsewhere; }

static uintptr_t context_of(uintptr_t stream) { return stream <= 2 ? current : stream & kContextBits; }

static int note(const char* what, uintptr_t context) {
  const size_t used = strlen(mock_log);
  snprintf(mock_log + used, sizeof mock_log - used, "%s%d ", what, (int)(context - kFirstContext));
  return status();
}

int cuInit(unsigned flags) {
  process = getpid();
  mock_free_bytes = total_bytes = setting("MOCK_BYTES", 1 << 20);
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
  const int values[128] = {[5] = 1 << 30, [8] = 49152, [10] = 32, [16] = 132, [75] = architecture / 10, [97] = 232448};
  return *value = which == 76 ? architecture % 10 : values[which] != 0 ? values[which] : 1024, 0;
}

int cuDevicePrimaryCtxRetain(uintptr_t* context, int device) { return *context = kFirstContext + device, status(); }
int cuCtxGetCurrent(uintptr_t* context) { return status(), *context = current, 0; }
int cuCtxSetCurrent(uintptr_t context) { return current = context, 0; }
int cuCtxGetDevice(int* device) { return current != 0 ? (*device = current - kFirstContext, 0) : kInvalidContext; }
int cuCtxSynchronize(void) { return note("device", current); }
int cuCtxGetId(void* context, unsigned long long* id) { return status(), *id = context_id, 0; }
int cuMemGetInfo_v2(size_t* free, size_t* total) { return *free = mock_free_bytes, *total = total_bytes, status(); }

int cuStreamIsCapturing(void* stream, int* capturing) {
  if (stream == NULL && mock_is_capturing) return kCaptureImplicit;
  return *capturing = mock_is_capturing, stream == (void*)2 && current == 0 ? kInvalidContext : status();
}

int cuStreamGetCaptureInfo_v2(void* stream, int* capturing, void* id, uintptr_t* graph) { return *graph = 1, status(); }

int cuUserObjectCreate(void* object, void* data, void (*destroy)(void*)) {
  user_objects[user_object_count].destroy = destroy;
  return user_objects[user_object_count++].data = data, status();
}

void mock_destroy_graphs(void) {
  for (; user_object_count > 0; --user_object_count)
    user_objects[user_object_count - 1].destroy(user_objects[user_object_count - 1].data);
}

int cuStreamQuery(void) { return mock_is_busy ? kNotReady : status(); }
int cuEventSynchronize(void) { return note("event", current); }

int cuStreamCreate(uintptr_t* stream, unsigned flags) {
  static uintptr_t last = 0;
  return *stream = __atomic_add_fetch(&last, 1, __ATOMIC_SEQ_CST) << 20 | current, status();
}

int cuStreamGetId(uintptr_t stream, unsigned long long* id) {
  if (mock_is_capturing) abort();
  return *id = stream, status();
}

int cuStreamGetCtx(uintptr_t stream, uintptr_t* context) { return *context = context_of(stream), status(); }
int cuStreamSynchronize(uintptr_t stream) { return note("stream", context_of(stream)); }
int cuStreamWaitEvent(uintptr_t stream) { return note("follow", context_of(stream)); }
int cuEventRecord(void* event, uintptr_t stream) {
  ++mock_records;
  return context_of(stream) == current ? status() : kInvalidHandle;
}

int cuStreamAddCallback(void* stream, void (*callback)(void*, int, void*), void* data) {
  return callback(stream, mock_sticky_error, data), 0;
}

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
  blocks[i].is_pinned = 0;
  ++mock_allocations;
  return madvise(*address, bytes, MADV_DONTFORK);
}

int cuMemFree_v2(void* address) {
  stall();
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

int cuMemHostAlloc(void** address, size_t bytes, unsigned flags) {
  const int result = cuMemAlloc_v2(address, bytes);
  for (int i = 0; i < kMostBlocks && result == 0; ++i) blocks[i].is_pinned |= blocks[i].address == *address;
  return result;
}

int cuMemFreeHost(void* address) { return cuMemFree_v2(address); }
int cuMemcpyAsync(void* to, const void* from, size_t bytes, uintptr_t stream) {
  return memmove(to, from, bytes), note("copy", context_of(stream));
}

int cuPointerGetAttributes(unsigned count, const int* names, int** values, uintptr_t address) {
  int type = mock_holder >= 0 ? 2 : 0;
  for (int i = 0; i < kMostBlocks && type == 0; ++i) {
    if (blocks[i].address != NULL && address - (uintptr_t)blocks[i].address < blocks[i].bytes)
      type = blocks[i].is_pinned ? 1 : 2;
  }
  for (unsigned i = 0; i < count; ++i)
    *values[i] = names[i] == 2 ? type : names[i] == 9 && mock_holder > 0 ? mock_holder : 0;
  return status();
}

int cuDevicePrimaryCtxReset_v2(int device) {
  for (int i = 0; i < kMostBlocks; ++i) {
    if (blocks[i].address != NULL) cuMemFree_v2(blocks[i].address);
  }
  ++context_id;
  return mock_modules = 0;
}

/* Only the spare modules, with which kukri asks whether the GPU is idle, are loaded without options. They are not
 * counted. */
enum { kSpare = 1 << 30 };

int cuLinkComplete(void* state, const char** cubin, size_t* size) { return *cubin = "spare", *size = 5, status(); }

int cuModuleLoadDataEx(unsigned long long* module, const void* code, unsigned count, int* names, void** values) {
  stall();
  if (status() != 0 || mock_load_error != 0) return status() != 0 ? status() : mock_load_error;
  __atomic_add_fetch(&mock_modules, count > 0, __ATOMIC_SEQ_CST);
  return *module = context_id | (count > 0 ? 0 : kSpare), 0;
}

int cuModuleUnload(unsigned long long module) {
  if ((module & ~kSpare) != context_id) abort();
  if ((module & kSpare) == 0) stall();
  while ((module & kSpare) != 0 && (mock_is_busy || mock_is_busy_elsewhere)) usleep(100);
  __atomic_sub_fetch(&mock_modules, (module & kSpare) == 0, __ATOMIC_SEQ_CST);
  return status();
}

int cuModuleGetLoadingMode(int* mode) { return *mode = 2, status(); }
int cuLibraryLoadData(uintptr_t* library) {
  return *library = __atomic_add_fetch(&mock_libraries, 1, __ATOMIC_SEQ_CST), status();
}

int cuLibraryUnload(void) { return stall(), __atomic_sub_fetch(&mock_libraries, 1, __ATOMIC_SEQ_CST), status(); }

int cuLibraryGetModule(unsigned long long* module, void* library) {
  return stall(), *module = context_id, status() != 0 ? status() : mock_load_error;
}

int cuModuleGetGlobal_v2(void** address, size_t* bytes, void* module, const char* name) {
  if (setting("MOCK_VERSION_1", 0) && strcmp(name, "kukri_failure_channel_v1") != 0) return kNotFound;
  return *address = channel, status();
}

int cuModuleGetFunction(uintptr_t* function) { return *function = current, status(); }

/* What compiler/codegen/nvptx/failures.cpp has a thread do. */
static void write_record(uint32_t* record, uint32_t* claim) {
  if ((*claim)++ != 0) return;
  record[1] = 0;
  memcpy(record + 2, &channel[2], sizeof channel[2]);
  record[0] = 1;
}

static void raise_in(uint32_t ticket) {
  enum { kRecordWords = 26, kOrigins = 1024 };
  uint32_t* const claims = (uint32_t*)channel[1];
  write_record((uint32_t*)channel[0] + (ticket & 0xFFFF) * kRecordWords, claims + (ticket & 0xFFFF));
  ((uint64_t*)(claims + kOrigins))[ticket >> 16] = 1;
}

int cuLaunchKernel(uintptr_t function, int gx, int gy, int gz, int bx, int by, int bz, int shared, uintptr_t stream,
                   uint32_t** parameters) {
  if (function != context_of(stream)) return kInvalidHandle;
  if (mock_raises >= 0) raise_in(*parameters[mock_raises]);
  mock_raises = -1;
  /* Such a kernel takes no ticket. Each raises, once one has a channel. */
  if (setting("MOCK_VERSION_1", 0) && channel[0] != 0) write_record((uint32_t*)channel[0], (uint32_t*)channel[1]);
  return note("launch", function);
}

int cuOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks) { return *blocks = 4, status(); }
int cuFuncGetAttribute(int* value, int which, void* function) { return *value = which == 0 ? 1024 : 0, status(); }
