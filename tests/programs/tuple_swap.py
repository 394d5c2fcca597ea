"""Tuple assignment reads the whole right side first, then stores from left to right."""

import numpy as np
from numba import cuda


@cuda.jit
def k(n, v, out):
    a, b, c = 1, 2, 3
    for step in range(n):
        a, b, c = b, c, a + c
        if step % 2 == 1:
            a, b = b, a
    out[0], out[1], out[2] = a, b, c
    v[0], v[3] = v[3], v[0]
    i = 1
    i, v[i] = 2, 77


def main():
    v = np.array([10, 20, 30, 40], np.int64)
    out = np.zeros(3, np.int64)
    k[1, 1](4, v, out)
    assert out.tolist() == [10, 6, 13], out
    assert v.tolist() == [40, 20, 77, 10], v


if __name__ == "__main__":
    main()
