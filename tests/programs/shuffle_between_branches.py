"""A full-warp shuffle between two tests of the same divergent condition sees every lane."""

import numpy as np
from numba import cuda


@cuda.jit(device=True)
def neighbour(v):
    return cuda.shfl_xor_sync(0xFFFFFFFF, v, 1)


@cuda.jit
def k(x, out):
    t = cuda.threadIdx.x
    odd = x[t] % 2 == 1
    if odd:
        v = x[t] * 10
    else:
        v = x[t] - 2**40
    w = neighbour(v)
    if odd:
        out[0, t] = w
    else:
        out[1, t] = w


def main():
    x = np.arange(64, dtype=np.int64)
    out = np.zeros((2, 64), np.int64)
    k[1, 64](x, out)
    w = np.where(x % 2 == 1, x * 10, x - 2**40)[x ^ 1]
    assert out[0].tolist() == np.where(x % 2 == 1, w, 0).tolist(), out[0]
    assert out[1].tolist() == np.where(x % 2 == 0, w, 0).tolist(), out[1]


if __name__ == "__main__":
    main()
