"""Functions of numbers say what they take."""

# rules: numbers.extremes, numbers.ufuncs, numbers.bits, numbers.random, atomic.update, ptx.inline
# check:
import math

import numpy as np
from numba import cuda, int32, int64
from numba.cuda.random import xoroshiro128p_next


@cuda.jit("void(float32[::1], int8[::1], complex64)")
def functions(a, small, z):
    a[0] = math.sqrt(z)
#          ^ error: math.sqrt() cannot take (complex64): it takes real numbers [arguments]
    a[0] = max(z, z)
#          ^ error: max() cannot take (complex64, complex64): it takes real numbers [arguments]
    a[0] = z // 2
#          ^ error: '//' is not defined for complex64 and int64 [operands]
    a[0] = np.sqrt(a)
#          ^ error: this makes a new array [not-constant]
    a[0] = np.floor(z)
#          ^ error: numpy.floor() cannot take (complex64) [arguments]
    a[0] = a[1].view(int64)
#          ^ error: such a type of the same size [arguments]
    a[0] = cuda.popc(a[1])
#          ^ error: it takes integers [arguments]
    a[0] = cuda.libdevice.sinff(a[1])
#          ^ error: cannot be called in a kernel [not-callable]
#   note: sinf
    a[0] = xoroshiro128p_next(a, 0)
#          ^ error: an array from create_xoroshiro128p_states() [arguments]
    cuda.atomic.inc(small, 0, 1)
#   ^ error: it takes an aligned array of uint32 or uint64 [arguments]


@cuda.jit("void(int32[::1], int8)")
def assembly(a, small):
    a[0] = cuda.inline_ptx("add.s32 $0, $1, $2;", int32, a[1])
#          ^ error: this PTX names '$2', but it has 2 registers [arguments]
    a[0] = cuda.inline_ptx("mov.s32 $0, $x;", int32)
#          ^ error: this PTX names '$' [arguments]
#   note: write $$ for a dollar sign
    a[0] = cuda.inline_ptx("mov.s32 $0, $1;", int32, small)
#          ^ error: no PTX register holds int8 [arguments]
    a[0] = cuda.inline_ptx("// é", int32)
#          ^ error: PTX must be ASCII text [arguments]
    a[0] = cuda.inline_ptx("", int32, pure=small)
#          ^ error: 'pure' must be known at compile time [not-constant]
