"""math.pow of small integers is exact, so truncating it gives the integer power."""

import math

import numpy as np
from numba import cuda


@cuda.jit
def k(base, exp, out):
    i, j = cuda.grid(2)
    out[i, j] = int(math.pow(base[i], exp[j]))


def main():
    base = np.arange(2, 14, dtype=np.int64)
    exp = np.arange(0, 6, dtype=np.int64)
    out = np.zeros((12, 6), np.int64)
    k[(1, 1), (12, 6)](base, exp, out)
    ref = base[:, None] ** exp[None, :]
    assert out.tolist() == ref.tolist(), out - ref


if __name__ == "__main__":
    main()
