"""Atomic operations on complex numbers and on integers of 8 and 16 bits leave their neighbours alone."""

import numpy as np
from numba import cuda

OPERATIONS = {
    "add": np.add,
    "sub": np.subtract,
    "max": np.maximum,
    "min": np.minimum,
    "and_": np.bitwise_and,
    "or_": np.bitwise_or,
    "xor": np.bitwise_xor,
}


@cuda.jit
def scatter(bins, values, operation):
    tile = cuda.shared.array(7, bins.dtype)
    i = cuda.grid(1)
    if i < 7:
        tile[i] = bins[1, i]
    cuda.syncthreads()
    operation(bins, (0, i % 5 + 1), values[i])
    operation(tile, i % 5 + 1, values[i])
    cuda.syncthreads()
    if i < 7:
        bins[1, i] = tile[i]


@cuda.jit
def exchange(bins, old):
    old[0] = cuda.atomic.exch(bins, 1, -3)
    old[1] = cuda.atomic.cas(bins, 2, 2, 9)
    old[2] = cuda.atomic.cas(bins, 3, 2, 9)


def check(dtype, name):
    random = np.random.default_rng(0)
    unit = 1 + 2j if np.dtype(dtype).kind == "c" else 1
    start, values = ((random.integers(-40000, 40000, n) * unit).astype(dtype) for n in (7, 96))
    bins = np.stack((start, start))
    scatter[1, 96](bins, values, getattr(cuda.atomic, name))
    OPERATIONS[name].at(start, np.arange(96) % 5 + 1, values)
    assert (bins == start).all(), (dtype, name)


for dtype in (np.int8, np.uint8, np.int16, np.uint16):
    for name in OPERATIONS:
        check(dtype, name)
for dtype in (np.complex64, np.complex128):
    check(dtype, "add")
    check(dtype, "sub")
for dtype in (np.int8, np.int16):
    bins, old = np.arange(5, dtype=dtype), np.zeros(3, int)
    exchange[1, 1](bins, old)
    assert (bins.tolist(), old.tolist()) == ([0, -3, 9, 3, 4], [1, 2, 3])
