"""Booleans work in shared memory, order False below True, invert logically and widen to 1."""

import numpy as np
from numba import boolean, cuda


@cuda.jit
def k(p, q, flags, nums):
    held = cuda.shared.array(4, boolean)
    t = cuda.threadIdx.x
    held[3 - t] = p[3 - t]
    cuda.syncthreads()
    a = held[t]
    flags[0, t] = ~a
    flags[1, t] = a ^ q[t]
    flags[2, t] = a > q[t]
    flags[3, t] = a & ~q[t]
    nums[0, t] = a
    nums[1, t] = 10 + a * 5


def main():
    p = np.array([False, False, True, True])
    q = np.array([False, True, False, True])
    flags = np.zeros((4, 4), np.bool_)
    nums = np.zeros((2, 4), np.float64)
    k[1, 4](p, q, flags, nums)
    ref = np.array([~p, p ^ q, p > q, p & ~q])
    assert flags.view(np.uint8).tolist() == ref.astype(np.uint8).tolist(), flags
    assert nums.tolist() == [[0, 0, 1, 1], [10, 10, 15, 15]], nums


if __name__ == "__main__":
    main()
