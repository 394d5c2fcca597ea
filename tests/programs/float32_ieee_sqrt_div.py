"""Without fastmath, float32 sqrt and division are correctly rounded and keep subnormals."""

import math

import numpy as np
from numba import cuda


@cuda.jit
def k(x, y, out):
    i = cuda.grid(1)
    out[0, i] = math.sqrt(x[i])
    out[1, i] = x[i] / y[i]


def main():
    x = (np.arange(1, 257) * 1.37).astype(np.float32)
    x[0] = 1e-40
    y = (np.arange(256) * 0.11 + 3).astype(np.float32)
    out = np.zeros((2, 256), np.float32)
    k[2, 128](x, y, out)
    np.testing.assert_array_equal(out[0], np.sqrt(x))
    np.testing.assert_array_equal(out[1], x / y)


if __name__ == "__main__":
    main()
