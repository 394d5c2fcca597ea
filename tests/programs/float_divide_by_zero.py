"""Float division by zero gives inf or NaN and the thread carries on."""

import math

import numpy as np
from numba import cuda


@cuda.jit(device=True)
def ratio(a, b):
    return a / b


@cuda.jit
def k(a, b, out, done):
    i = cuda.grid(1)
    out[i] = ratio(a[i], b[i])
    done[i] = 1


def main():
    out = np.zeros(4)
    done = np.zeros(4, np.int32)
    k[1, 4](np.array([3.0, 3.0, 0.0, 3.0]), np.array([0.0, -0.0, 0.0, 2.0]), out, done)
    np.testing.assert_array_equal(out, [math.inf, -math.inf, math.nan, 1.5])
    assert done.tolist() == [1, 1, 1, 1], done


if __name__ == "__main__":
    main()
