"""A uint64 and an int64 that differ only below float64 precision still compare exactly."""

import numpy as np
from numba import cuda


@cuda.jit
def k(u, s, out):
    i = cuda.grid(1)
    out[i, 0] = u[i] == s[i]
    out[i, 1] = u[i] < s[i]


def main():
    base = 2**61
    u = np.array([base + 1, base + 2, base + 3], np.uint64)
    s = np.array([base + 2] * 3, np.int64)
    out = np.zeros((3, 2), np.bool_)
    k[1, 3](u, s, out)
    assert out.tolist() == [[False, True], [True, False], [False, False]], out


if __name__ == "__main__":
    main()
