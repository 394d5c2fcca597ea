"""What cannot be done with an array."""

# rules: arrays.index, arrays.no-new, arrays.frozen, arrays.assign, arrays.no-dimensions, arrays.local, arrays.type
# check: -s '(float32[:, ::1], int64, bool)'
import numpy as np
from numba import cuda

TABLE = np.arange(4)
HUGE = np.zeros(10**7)


@cuda.jit
def indices(a, n, flag):
    a[n / 2] = 0
#   ^ error: an array cannot be indexed with float64 [index]
#   note: '/' gives a float; use '//' or int()
    a[flag] = 0
#   ^ error: an array cannot be indexed with bool [index]
#   note: NumPy would take it for a mask; int() makes it 0 or 1
    a[0] = a[TABLE > 0]
#          ^ error: indexing with an array of bool would make an array of a length that is not known [needs-heap]
    a[0, 1, 2] = 0
#   ^ error: float32[:, ::1] has 2 dimensions, but is given 3 indices [index]
    a[..., 0, ...] = 0
#   ^ error: an index can hold only one '...' [index]
    a[0][1][2] = 0
#   ^ error: float32 cannot be indexed [index]
#   note: it is one number; if it came from an array, that has one index too many
    a.flat[1:] = 0
#   ^ error: '.flat' cannot be indexed with slice(int64, none, none) [index]
#   note: give one integer; .ravel() is a view that can be sliced
    len(a[0, 0, ...])
#   ^ error: float32[()] has no length and cannot be looped over [not-iterable]
#   note: it has no dimensions; its one element is 'array[()]'


@cuda.jit
def new_arrays(a, n, flag):
    a[0] = a[1].copy()
#          ^ error: this makes a new array, so the extent of axis 0 of float32[::1] must be known at compile time [not-constant]
#   note: a signature can state them, as in f8[:, 3]
    a[0] = a.flatten()
#          ^ error: the extent of axis 0 of float32[:, ::1] must be known [not-constant]
    a[0] = a.sum(axis=0)
#          ^ error: the extent of axis 0 of float32[:, ::1] must be known [not-constant]
    a[:] = a[0], a[1]
#   ^ error: the extent of axis 0 of float32[::1] must be known [not-constant]


@cuda.jit
def stores(a, n, flag):
    TABLE[0] = 1
#   ^ error: this array, readonly int64[::1], cannot be written to [readonly]
#   note: a global array is frozen into the kernel; to change an array, pass a writable one as an argument
    TABLE[1:].fill(1)
#   ^ error: this array, readonly int64[::1], cannot be written to [readonly]
#   note: a global array is frozen into the kernel; to change an array, pass a writable one as an argument
    a[0] = a
#   ^ error: float32[:, ::1] has 2 dimensions, and cannot be stored in a slice that has 1 [conversion]
#   note: index the value further, or assign to a slice with as many dimensions
    a[0, 0] = a[1]
#   ^ error: float32[::1] has 1 dimension, and cannot be stored in one float32 [conversion]
#   note: index the value further, or assign to a slice with as many dimensions
    a[0, 0] = 1, 2
#   ^ error: (int64, int64) has 1 dimension, and cannot be stored in one float32 [conversion]
#   note: index the value further, or assign to a slice with as many dimensions
    a[:] = (1, 2), 3
#   ^ error: the members of ((int64, int64), int64) are not nested equally deep [conversion]
    a[0] = a.view(np.complex64)[0]
#   ^ error: complex64 cannot be converted to float32 [conversion]
#   note: take its .real, its .imag or its abs()
    a.shape = n, 1
#   ^ error: the attribute 'shape' of float32[:, ::1] cannot be assigned [readonly]
#   note: take a view with .reshape()


@cuda.jit("float32(float32[::1])", device=True)
def first(row):
    return row[0]


@cuda.jit
def views(a, n, flag):
    a[0, 0] = a.reshape(-1, -1)[0, 0]
#             ^ error: array.reshape() cannot take (float32[:, ::1], int64, int64): it takes at most one extent of -1 [arguments]
    a[0, 0] = a.reshape(n / 2, 2)[0, 0]
#             ^ error: array.reshape() cannot take (float32[:, ::1], float64, int64): it takes integers, or one tuple of them [arguments]
    a[0, 0] = a.transpose(0, 0)[0, 0]
#             ^ error: array.transpose() cannot take (float32[:, ::1], int64, int64): it takes each of the array's axes once [arguments]
    a[0, 0] = a[0, 0, ...].view(np.uint8)[0]
#             ^ error: array.view() cannot take (float32[()], the type uint8): it takes a dtype of the same size, since the array has no axis to lengthen or shorten [arguments]
    a[0, 0] = a.shpe[0]
#             ^ error: float32[:, ::1] has no attribute 'shpe' [attribute]
#   note: did you mean 'shape'?
    a[0, 0] = first(a[:, 0])
#             ^ error: No matching definition for argument type(s) float32[:] [arguments]
    a[0, 0] = HUGE[n]
#             ^ error: this global array has 80000000 bytes, past the limit of 67108864 for one that is frozen into a kernel [limit]
#   note: pass it as an argument
    a[0, 0] = cuda.local.array(n, np.int8)[0]
#             ^ error: the shape of a local array must be known at compile time [not-constant]
#   note: build it from literals, globals and closure variables
    a[0, 0] = cuda.local.array(1, np.int8, alignment=12)[0]
#             ^ error: the alignment must be a power of two from 8 to 256, not 12 [alignment]
    a[0, 0] = 1 if a else 0
#                  ^ error: float32[:, ::1] is neither true nor false [conversion]
#   note: test one element, its .size, .any() or .all(), or write 'is not None'
