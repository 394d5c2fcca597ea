"""Wide constant arrays stay aligned when odd-sized byte arrays sit between them."""

import numpy as np
from numba import cuda

FIVE = np.array([1, 2, 3, 4, 5], np.uint8)
WIDE = np.array([0.5, 0.25, 0.125], np.float64)
SEVEN = np.array([-1, -2, -3, -4, -5, -6, -7], np.int8)
PAIRS = np.array([1 + 2j, 3 + 4j, 5 + 6j], np.complex128)


@cuda.jit
def k(out):
    a = cuda.const.array_like(FIVE)
    b = cuda.const.array_like(WIDE)
    c = cuda.const.array_like(SEVEN)
    d = cuda.const.array_like(PAIRS)
    t = cuda.threadIdx.x
    out[t] = a[t + 2] + b[t] + c[t] * d[t].imag


def main():
    out = np.zeros(3)
    k[1, 3](out)
    assert out.tolist() == [1.5, -3.75, -12.875], out


if __name__ == "__main__":
    main()
