"""Atomic max keeps the stored value when either side is NaN, nanmax prefers the number."""

import math

import numpy as np
from numba import cuda


@cuda.jit
def k(cells, val, old):
    i = cuda.grid(1)
    old[0, i] = cuda.atomic.max(cells, (0, i), val[i])
    old[1, i] = cuda.atomic.min(cells, (1, i), val[i])
    old[2, i] = cuda.atomic.nanmax(cells, (2, i), val[i])
    old[3, i] = cuda.atomic.nanmin(cells, (3, i), val[i])


def main():
    nan = math.nan
    for dt in (np.float32, np.float64):
        start = np.array([[-4.0, -4.0, nan, 6.0]] * 4, dt)
        cells = start.copy()
        old = np.zeros((4, 4), dt)
        k[1, 4](cells, np.array([-2.0, -9.0, 3.0, nan], dt), old)
        np.testing.assert_array_equal(cells, [[-2, -4, nan, 6], [-4, -9, nan, 6], [-2, -4, 3, 6], [-4, -9, 3, 6]])
        np.testing.assert_array_equal(old, start)


if __name__ == "__main__":
    main()
