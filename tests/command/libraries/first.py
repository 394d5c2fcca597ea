"""Kernels with each kind of parameter, and with names that C cannot have. launch.c calls them."""

import math

import numpy as np
from kukri import cuda

TABLE = np.array([10, 20, 30], np.int32)


@cuda.jit(["void(f4[::1], f4)", "void(i8[::1], i1)"])
def fill(out, default):
    out[cuda.grid(1)] = default


@cuda.jit("void(f8[::1, :], i2[:, :], Tuple((b1, u1)), c8)")
def double(out, device, pair, z):
    i, j = cuda.grid(2)
    negate, offset = pair
    out[i, j] = (-2 if negate else 2) * device[i, j] + offset + z.imag


@cuda.jit("void(f8[::1], f2[::1], f8[::1])")
def maths(out, narrow, x):
    i = cuda.grid(1)
    narrow[i] = x[i]
    out[i] = math.sin(x[i]) * x[i] + math.floor(x[i]) + cuda.shfl_xor_sync(0xFFFFFFFF, narrow[i] * 1.0, 1)


def make_lookup(scale):
    @cuda.jit("void(i4[::1], i8)")
    def lookup(out, index):
        if index >= TABLE.size:
            raise IndexError("past the table")
        out[0] = scale * TABLE[index]

    return lookup


lookup_tripled = make_lookup(3)
