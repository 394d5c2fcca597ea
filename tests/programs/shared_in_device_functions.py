"""Shared arrays of the same name and size in a kernel and in two callees do not overlap."""

import numpy as np
from numba import cuda, int32


@cuda.jit(device=True)
def mirror(t, v):
    buf = cuda.shared.array(32, int32)
    buf[t] = v
    cuda.syncthreads()
    r = buf[31 - t]
    cuda.syncthreads()
    return r


@cuda.jit(device=True)
def rotate(t, v):
    buf = cuda.shared.array(32, int32)
    buf[t] = v
    cuda.syncthreads()
    r = buf[(t + 1) % 32]
    cuda.syncthreads()
    return r


@cuda.jit
def k(out):
    buf = cuda.shared.array(32, int32)
    t = cuda.threadIdx.x
    buf[t] = -t
    out[0, t] = rotate(t, t)
    out[1, t] = mirror(t, t + 100) + mirror(t, t + 200)
    out[2, t] = buf[31 - t]


def main():
    out = np.zeros((3, 32), np.int64)
    k[1, 32](out)
    t = np.arange(32)
    ref = np.array([(t + 1) % 32, 362 - 2 * t, t - 31])
    assert out.tolist() == ref.tolist(), out


if __name__ == "__main__":
    main()
