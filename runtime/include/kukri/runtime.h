/* kukri's runtime, for C: errors, devices, memory and streams. libkukri_runtime and libkukri both provide it.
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

#define KUKRI_VERSION_MAJOR 0
#define KUKRI_VERSION_MINOR 3
#define KUKRI_VERSION_PATCH 0
#define KUKRI_VERSION "0.3.0"

/* That of the library, which may be later than the header's. */
const char* kukri_version(void);

/* The runtime refuses a library that was compiled ahead of time for a later version. */
#define KUKRI_ABI_VERSION 2

#define KUKRI_CHECKED __attribute__((warn_unused_result))

#ifdef __cplusplus
#define KUKRI_ASSERT_LAYOUT(condition) static_assert(condition, "the struct's layout is not the kernel's")
#else
#define KUKRI_ASSERT_LAYOUT(condition) \
  __extension__ _Static_assert(condition, "the struct's layout is not the kernel's")
#endif

typedef int32_t kukri_status;
enum {
  KUKRI_WARNINGS,      /* Nothing has failed. Only the functions that give warnings use it. */
  KUKRI_ERROR_COMPILE, /* The program is wrong. */
  KUKRI_ERROR_TYPE,    /* The arguments match no signature. */
  KUKRI_ERROR_VALUE,   /* A launch shape, size, address or option is out of range. */
  KUKRI_ERROR_KERNEL,  /* A thread of this or an earlier launch raised an exception. */
  KUKRI_ERROR_DEVICE,  /* The driver or the device failed or is missing, or memory ran out. */
  KUKRI_ERROR_FILE,    /* A file or a part of the CUDA toolkit cannot be read or written. */
  KUKRI_ERROR_INTERNAL /* A fault in kukri itself. */
};

typedef struct kukri_diagnostic {
  const char* file; /* Empty if there is no place. */
  int32_t line;     /* From 1, like the column. */
  int32_t column;
  const char* code; /* Such as "undefined-name". */
  const char* message;
} kukri_diagnostic;

/* The rest of a diagnostic. */
typedef struct kukri_advice {
  int32_t is_warning;
  int32_t end_column;            /* Exclusive, and on the same line. */
  const char* help;              /* The way out, or empty. */
  const kukri_diagnostic* notes; /* What led there. Their codes are empty. */
  size_t note_count;
} kukri_advice;

/* What a kernel's thread raised. */
typedef struct kukri_exception {
  const char* type; /* Such as "IndexError". */
  const char* message;
  const char* file; /* Empty unless one thread raised it at one line. A deadlock's message has its places. */
  int32_t line;
  uint32_t block[3];
  uint32_t thread[3];
} kukri_exception;

/* Only kukri makes these, and a later version may add fields at the end. */
typedef struct kukri_error {
  kukri_status status;
  const char* message; /* For a person. It includes the diagnostics. */
  const kukri_diagnostic* diagnostics;
  size_t diagnostic_count;
  const kukri_advice* advice;       /* One for each diagnostic. */
  const kukri_exception* exception; /* NULL unless the status is KUKRI_ERROR_KERNEL. */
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
/* Host memory that copies can use without waiting, and that kernels can address. */
KUKRI_CHECKED kukri_error* kukri_memory_allocate_pinned(kukri_device* device, size_t bytes, void** address);
/* It never waits for the GPU, and queued work may go on using the memory. */
void kukri_memory_free(kukri_device* device, void* address);
/* Gives the driver the memory that has been freed and is kept for reuse. It may wait for the GPU. */
KUKRI_CHECKED kukri_error* kukri_memory_trim(kukri_device* device);
/* Between any two of host and device, after the stream's earlier work. It waits, so it reports the stream's exceptions
 * too. */
KUKRI_CHECKED kukri_error* kukri_memory_copy(kukri_device* device, void* to, const void* from, size_t bytes,
                                             void* stream);

/* The same, but only queued. It has finished with host memory that is not pinned by the time that it returns. */
KUKRI_CHECKED kukri_error* kukri_memory_copy_async(kukri_device* device, void* to, const void* from, size_t bytes,
                                                   void* stream);

/* On a GPU it is a CUstream. It waits for the default stream's work, and that waits for its. */
KUKRI_CHECKED kukri_error* kukri_stream_create(kukri_device* device, void** stream);
/* Its queued work goes on. */
void kukri_stream_free(kukri_device* device, void* stream);
/* Waits for its work, then reports an exception from it. */
KUKRI_CHECKED kukri_error* kukri_stream_synchronize(kukri_device* device, void* stream);

/* A place in a stream, which is reached once the work before it is done. */
typedef struct kukri_event kukri_event;

KUKRI_CHECKED kukri_error* kukri_event_record(kukri_device* device, void* stream, kukri_event** event);
void kukri_event_free(kukri_event* event);
KUKRI_CHECKED kukri_error* kukri_event_is_done(kukri_event* event, int32_t* is_done);
KUKRI_CHECKED kukri_error* kukri_event_synchronize(kukri_event* event);
/* It waits for both. */
KUKRI_CHECKED kukri_error* kukri_event_elapsed(kukri_event* start, kukri_event* end, double* milliseconds);
/* Has the stream's later work wait for the event. The host does not wait. */
KUKRI_CHECKED kukri_error* kukri_stream_wait(kukri_device* device, void* stream, kukri_event* event);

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
/* Launches a reduction's kernel on `count` values, in as many blocks as they need, and then on the blocks' totals. */
typedef struct kukri_reduction {
  uint32_t kernel;
  int64_t item_size, threads, values_per_block, most_blocks;
} kukri_reduction;
KUKRI_CHECKED kukri_error* kukri_library_reduce(kukri_device* device, const kukri_library* library,
                                                const kukri_reduction* reduction, void* stream, const void* values,
                                                int64_t count, void* total);

#ifdef __cplusplus
}
#endif

#endif
