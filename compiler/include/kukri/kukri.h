/* kukri's compiler, for C: load a module, get a kernel, launch it. <kukri/runtime.h> has errors and devices.
 *
 * A kernel, ufunc or value keeps what it needs of its module, so handles may be freed in any order. A module's code is
 * unloaded with the last of its kernels and ufuncs. So is the code that other modules' kernels have for its values,
 * with the last of those too. */
#ifndef KUKRI_KUKRI_H
#define KUKRI_KUKRI_H

#include <kukri/runtime.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct kukri_module kukri_module;
typedef struct kukri_kernel kukri_kernel;
/* What vectorize, guvectorize or cuda.reduce made, or a ufunc's `.reduce`, `.accumulate` or `.outer`. */
typedef struct kukri_ufunc kukri_ufunc;
/* What an expression in a module gave: a function, a tuple of functions, a number, an array. */
typedef struct kukri_value kukri_value;

typedef int32_t kukri_option_kind;
enum {
  KUKRI_OPTION_DEFINE = 1, /* The global `name`, or "module.name", is the expression `text`. */
  KUKRI_OPTION_INCLUDE,    /* Imports also look in the folder `text`. */
  KUKRI_OPTION_FASTMATH,
  KUKRI_OPTION_LINEINFO,
  KUKRI_OPTION_WEAK_LITERALS,
  KUKRI_OPTION_MODULE,      /* `import name` gives the module whose source is `text`. */
  KUKRI_OPTION_BOUNDSCHECK, /* Checks indices in PTX too, which by default only launches do. */
  KUKRI_OPTION_NO_BOUNDSCHECK,
  KUKRI_OPTION_SANITIZE,
  KUKRI_OPTION_CACHE /* Keeps compiled code in the folder `text`, or for NULL or "" in the user's cache. */
};

typedef struct kukri_option {
  kukri_option_kind kind;
  const char* name;
  const char* text;
} kukri_option;

KUKRI_CHECKED kukri_error* kukri_module_from_file(const char* path, const kukri_option* options, size_t option_count,
                                                  kukri_module** module);
/* `name` is the file name that diagnostics show. */
KUKRI_CHECKED kukri_error* kukri_module_from_source(const char* source, size_t size, const char* name,
                                                    const kukri_option* options, size_t option_count,
                                                    kukri_module** module);
void kukri_module_free(kukri_module* module);
/* The path of each file that it has read, its own first, and then NULL. The text lives as long as the module. */
const char* kukri_module_file(kukri_module* module, size_t index);

/* `expression` is evaluated in the module: "saxpy", "make_kernel(16)". The same text gives the same compiled code. */
KUKRI_CHECKED kukri_error* kukri_module_kernel(kukri_module* module, const char* expression, kukri_kernel** kernel);
void kukri_kernel_free(kukri_kernel* kernel);

/* Likewise: "clip", "add.reduce". */
KUKRI_CHECKED kukri_error* kukri_module_ufunc(kukri_module* module, const char* expression, kukri_ufunc** ufunc);
void kukri_ufunc_free(kukri_ufunc* ufunc);

/* The value may be passed to the kernels of any module. */
KUKRI_CHECKED kukri_error* kukri_module_evaluate(kukri_module* module, const char* expression, kukri_value** value);
/* Checks a function, or each of a tuple of them, against a signature such as "float32(float32, float32)", whose names
 * are this module's. Kernels call the result with those types. */
KUKRI_CHECKED kukri_error* kukri_module_check(kukri_module* module, const kukri_value* functions, const char* contract,
                                              kukri_value** checked);
void kukri_value_free(kukri_value* value);

/* Those found since the last call, with the status KUKRI_WARNINGS, or NULL. Free them with kukri_error_free. A module's
 * are those of its checks, its kernels and its ufuncs. */
KUKRI_CHECKED kukri_error* kukri_module_take_warnings(kukri_module* module, kukri_error** warnings);
KUKRI_CHECKED kukri_error* kukri_kernel_take_warnings(kukri_kernel* kernel, kukri_error** warnings);

typedef int32_t kukri_dtype;
enum {
  KUKRI_BOOL = 1,
  KUKRI_INT8,
  KUKRI_INT16,
  KUKRI_INT32,
  KUKRI_INT64,
  KUKRI_UINT8,
  KUKRI_UINT16,
  KUKRI_UINT32,
  KUKRI_UINT64,
  KUKRI_FLOAT16,
  KUKRI_BFLOAT16,
  KUKRI_FLOAT32,
  KUKRI_FLOAT64,
  KUKRI_COMPLEX64,
  KUKRI_COMPLEX128,
  KUKRI_BYTES /* Only for a field, whose last extent counts them. It suits any field of that size. */
};

typedef struct kukri_field {
  const char* name;
  size_t offset;
  kukri_dtype dtype;
  int32_t rank;         /* 0 unless it is an array. */
  const int64_t* shape; /* `rank` extents. */
} kukri_field;

/* The dtype of a struct, for any module. A launch compares it with the kernel's class or record: that of the parameter,
 * or else the one called `name`. */
KUKRI_CHECKED kukri_error* kukri_struct_dtype(const char* name, size_t size, const kukri_field* fields, size_t count,
                                              kukri_dtype* dtype);

typedef int32_t kukri_argument_kind;
enum {
  KUKRI_NONE = 1,
  KUKRI_NUMBER,       /* `data` points to a number of `dtype`, or to a struct, which is passed by value. */
  KUKRI_HOST_ARRAY,   /* A GPU launch copies it in, waits, and copies it back if the kernel can write it. */
  KUKRI_DEVICE_ARRAY, /* In memory that the device can address. */
  KUKRI_DLPACK,       /* `data` points to a DLTensor. */
  KUKRI_TUPLE,        /* `data` points to `count` arguments. */
  KUKRI_VALUE         /* `data` is a kukri_value. */
};

/* Leave the fields that a kind does not use at zero. */
typedef struct kukri_argument {
  kukri_argument_kind kind;
  kukri_dtype dtype;
  const void* data;
  int32_t count;          /* An array's dimensions, or a tuple's members. */
  int32_t readonly;       /* For an array or a DLTensor. */
  const int64_t* shape;   /* `count` extents. */
  const int64_t* strides; /* `count` strides in bytes, or NULL for C order. */
} kukri_argument;

/* Compiles for these arguments' types unless that has been done, and queues the launch. */
KUKRI_CHECKED kukri_error* kukri_kernel_launch(kukri_kernel* kernel, kukri_device* device, const kukri_launch* launch,
                                               const kukri_argument* arguments, size_t count);

/* Compiles and loads what that launch would run. No array is read or written. */
KUKRI_CHECKED kukri_error* kukri_kernel_compile(kukri_kernel* kernel, kukri_device* device, const kukri_launch* launch,
                                                const kukri_argument* arguments, size_t count);

/* Queues the ufunc on a CUstream, or NULL. The arguments are its inputs and then all its outputs. A reduction or an
 * accumulation takes an array and an output, and works along the first axis. */
KUKRI_CHECKED kukri_error* kukri_ufunc_apply(kukri_ufunc* ufunc, kukri_device* device, void* stream,
                                             const kukri_argument* arguments, size_t count);

/* For the next two, `signature` is in Numba's notation, such as "void(float32[::1], float32)". */

/* `architecture` is such as "sm_90". It needs no GPU. */
KUKRI_CHECKED kukri_error* kukri_kernel_ptx(kukri_kernel* kernel, const char* signature, const char* architecture,
                                            char** text);
/* The source of the kernel and its callees, with the inferred type of what each line assigns. */
KUKRI_CHECKED kukri_error* kukri_kernel_types(kukri_kernel* kernel, const char* signature, char** text);
/* What was done to the index checks and the threads of each signature's latest launch, and which line prevented the
 * rest. */
KUKRI_CHECKED kukri_error* kukri_kernel_explain(kukri_kernel* kernel, char** text);
void kukri_text_free(char* text);

#ifdef __cplusplus
}
#endif

#endif
