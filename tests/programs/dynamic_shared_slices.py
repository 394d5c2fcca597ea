"""Disjoint slices of dynamic shared memory are separate and its length follows the launch."""

import numpy as np
from numba import cuda, int32


@cuda.jit
def k(n, out, sizes):
    pool = cuda.shared.array(0, int32)
    left = pool[:n]
    right = pool[n:]
    t = cuda.threadIdx.x
    left[t] = t + 10
    right[t] = t + 50
    cuda.syncthreads()
    out[t] = left[n - 1 - t] * 100 + right[n - 1 - t]
    if t == 0:
        sizes[0] = pool.size
        sizes[1] = right.size


def main():
    for n in (4, 7):
        out = np.zeros(n, np.int64)
        sizes = np.zeros(2, np.int64)
        k[1, n, 0, 8 * n](n, out, sizes)
        assert out.tolist() == [(t + 10) * 100 + t + 50 for t in range(n)][::-1], out
        assert sizes.tolist() == [2 * n, n], sizes


if __name__ == "__main__":
    main()
