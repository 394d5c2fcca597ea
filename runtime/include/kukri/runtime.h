/* kukri's runtime, for C: errors, devices and memory. libkukri_runtime and libkukri both provide it.
 *
 * A function that can fail returns a kukri_error, which the caller frees, or NULL for success.
 * Any thread may use any handle, until that handle is freed. */
#ifndef KUKRI_RUNTIME_H
#define KUKRI_RUNTIME_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The runtime refuses a library that was compiled ahead of time for a later version. */
#define KUKRI_ABI_VERSION 2

#define KUKRI_CHECKED __attribute__((warn_unused_result))

#ifdef __cplusplus
#define KUKRI_ASSERT_LAYOUT(condition) static_assert(condition, "the struct's layout is not the kernel's")
#else
#define KUKRI_ASSERT_LAYOUT(condition) __extension__ _Static_assert(condition, "the struct's layout is not the kernel's")
#endif

typedef int32_t kukri_status;
enum {
  KUKRI_ERROR_COMPILE = 1, /* The program is wrong. */
  KUKRI_ERROR_TYPE,        /* The arguments match no signature. */
  KUKRI_ERROR_VALUE,       /* A launch shape, size, address or option is out of range. */
  KUKRI_ERROR_KERNEL,      /* A thread of this or an earlier launch raised an exception. */
  KUKRI_ERROR_DEVICE,      /* The driver or the device failed or is missing, or memory ran out. */
  KUKRI_ERROR_FILE,        /* A file or a part of the CUDA toolkit cannot be read or written. */
  KUKRI_ERROR_INTERNAL     /* A fault in kukri itself. */
};

typedef struct kukri_diagnostic {
  const char* file; /* Empty if there is no place. */
  int32_t line;     /* From 1, like the column. */
  int32_t column;
  const char* code; /* Such as "undefined-name". */
  const char* message;
} kukri_diagnostic;

/* Only kukri makes these, and a later version may add fields at the end. */
typedef struct kukri_error {
  kukri_status status;
  const char* message; /* For a person. It includes the diagnostics. */
  const kukri_diagnostic* diagnostics;
  size_t diagnostic_count;
} kukri_error;

/* Like every function that frees, it accepts NULL. */
void kukri_error_free(kukri_error* error);

typedef int32_t kukri_target;
enum {
  KUKRI_TARGET_AUTO, /* What KUKRI_TARGET names; failing that the GPU where there is one, and otherwise the CPU. */
  KUKRI_TARGET_CUDA,
  KUKRI_TARGET_CPU
};

/* A device, with the memory allocated and the libraries loaded through this handle. */
typedef struct kukri_device kukri_device;

/* A GPU is used through its primary context, as the CUDA runtime uses it. */
KUKRI_CHECKED kukri_error* kukri_device_open(kukri_target target, int32_t ordinal, kukri_device** device);
/* Uses a CUcontext of the host's own, which must outlive the device and every module launched on it. */
KUKRI_CHECKED kukri_error* kukri_device_adopt(void* context, kukri_device** device);
void kukri_device_free(kukri_device* device);

/* KUKRI_TARGET_CUDA or KUKRI_TARGET_CPU. */
kukri_target kukri_device_target(const kukri_device* device);
const char* kukri_device_name(const kukri_device* device);
/* Waits for every launch, then reports an exception from one that this thread made, or a thread that has ended. */
KUKRI_CHECKED kukri_error* kukri_device_synchronize(kukri_device* device);
/* The same, for the launches of every thread. Each call reports one exception, so call it until it gives NULL. */
KUKRI_CHECKED kukri_error* kukri_device_drain(kukri_device* device);

/* Zero bytes give NULL. */
KUKRI_CHECKED kukri_error* kukri_memory_allocate(kukri_device* device, size_t bytes, void** address);
/* For memory that is used only by launches and copies on this device handle, in any stream, and by other code in
 * `stream`. It is reused sooner. The stream must outlive it. */
KUKRI_CHECKED kukri_error* kukri_memory_allocate_in(kukri_device* device, size_t bytes, void* stream, void** address);
/* It never waits for the GPU, and queued work may go on using the memory. */
void kukri_memory_free(kukri_device* device, void* address);
/* Gives the driver the memory that has been freed and is kept for reuse. It may wait for the GPU. */
KUKRI_CHECKED kukri_error* kukri_memory_trim(kukri_device* device);
/* Between any two of host and device, after the stream's earlier work. It waits, so it reports the stream's exceptions
 * too. */
KUKRI_CHECKED kukri_error* kukri_memory_copy(kukri_device* device, void* to, const void* from, size_t bytes,
                                             void* stream);

typedef struct kukri_launch {
  int64_t grid[3];      /* Each at least 1. */
  int64_t block[3];     /* Likewise. */
  int64_t shared_bytes; /* Dynamic shared memory for each block. */
  void* stream;         /* A CUstream; NULL is the default stream. On the CPU target, any address names a stream. */
} kukri_launch;

/* For the launchers that `kukri compile --emit library` writes; call those instead. */
typedef struct kukri_library kukri_library;
KUKRI_CHECKED kukri_error* kukri_library_launch(kukri_device* device, const kukri_library* library, uint32_t kernel,
                                                const kukri_launch* launch, uint64_t* words);

#ifdef __cplusplus
}
#endif

#endif
