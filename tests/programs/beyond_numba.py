"""Ordinary Python that numba-cuda 0.30 refuses in a kernel."""

import numpy as np
from numba import cuda, float32

SIDE = 4


def undecorated(x):
    return np.sqrt(np.abs(x))


@cuda.jit(device=True)
def tail(a):
    return a[1:]


@cuda.jit
def mixed(out, a):
    tile = cuda.shared.array((SIDE, SIDE + 1), float32)
    t = cuda.threadIdx.x
    tile[t, :SIDE] = a
    positive = cuda.syncthreads_count(a[t] > 0)
    total = 0.0
    for k in reversed(range(SIDE)):
        total = 10 * total + undecorated(tile[SIDE - 1 - t, k])
    out[t, 0] = total
    out[t, 1] = positive
    out[t, 2] = tail(a)[0]
    out[t, 3] = any((a[t] > 10, t == 0))
    out[t, 4] = cuda.shfl_sync(0xF, np.uint32(t + 7), 3)


def main():
    out = np.zeros((SIDE, 5))
    mixed[1, SIDE](out, np.array([1, -4, 9, 16], np.float32))
    assert out.tolist() == [[4321, 3, -4, flag, 10] for flag in (1, 0, 0, 1)]


if __name__ == "__main__":
    main()
