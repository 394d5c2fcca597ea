"""Sizes and element offsets past 2**31 are computed in 64 bits even from int32 indices."""

import numpy as np
from numba import cuda


@cuda.jit
def k(big, where, out):
    out[0] = big.size
    out[1] = big[where[0], where[1]]
    out[2] = big[-1, -1]


def main():
    cols = 2**30 + 64
    big = np.zeros((2, cols), np.int8)
    big[1, cols - 9] = 41
    big[1, cols - 1] = -42
    out = np.zeros(3, np.int64)
    k[1, 1](big, np.array([1, cols - 9], np.int32), out)
    assert out.tolist() == [2**31 + 128, 41, -42], out


if __name__ == "__main__":
    main()
