/* Row functions, for C: type a Python function for a table's rows, apply it to Arrow data, or get PTX to link.
 *
 * Each `schema` is a struct ("+s"), whose rows the function takes, or any other type, whose values it takes. The
 * `arguments` follow that first parameter. Inputs are only borrowed; the caller releases what it is given. */
#ifndef KUKRI_ROWS_H
#define KUKRI_ROWS_H

#include <kukri/arrow.h>
#include <kukri/kukri.h>

#ifdef __cplusplus
extern "C" {
#endif

/* It keeps the code that has been compiled for each schema. */
typedef struct kukri_row_function kukri_row_function;

/* `expression` is evaluated in the module, which the function keeps alive. */
KUKRI_CHECKED kukri_error* kukri_module_row_function(kukri_module* module, const char* expression,
                                                     kukri_row_function** function);
void kukri_row_function_free(kukri_row_function* function);

/* The type of the column that applying it gives. No code is generated. */
KUKRI_CHECKED kukri_error* kukri_row_function_type(kukri_row_function* function, const struct ArrowSchema* schema,
                                                   const kukri_argument* arguments, size_t count,
                                                   struct ArrowSchema* type);

/* Gives one column for the rows of all the chunks, and waits for it. The column is in the GPU's memory if a chunk is,
 * and otherwise in the host's. For a plain ArrowArray, set `device_type` to ARROW_DEVICE_CPU. */
KUKRI_CHECKED kukri_error* kukri_row_function_apply(kukri_row_function* function, kukri_device* device, void* stream,
                                                    const struct ArrowSchema* schema,
                                                    const struct ArrowDeviceArray* chunks, size_t chunk_count,
                                                    const kukri_argument* arguments, size_t count,
                                                    struct ArrowSchema* type, struct ArrowDeviceArray* column);

typedef int32_t kukri_abi;
enum {
  KUKRI_ABI_C = 1, /* It takes the row as a struct, and returns the result. */
  KUKRI_ABI_NUMBA  /* It takes a pointer to the result and then each field of the row, and returns a status. */
};

/* A device function named `symbol`. Only the types of the `arguments` count. Free the text with kukri_text_free. */
KUKRI_CHECKED kukri_error* kukri_row_function_ptx(kukri_row_function* function, const struct ArrowSchema* schema,
                                                  const kukri_argument* arguments, size_t count, kukri_abi abi,
                                                  const char* symbol, const char* architecture, char** text);

#ifdef __cplusplus
}
#endif

#endif
