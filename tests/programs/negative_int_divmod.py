"""Integer // and % round toward minus infinity for run-time and constant divisors."""

import numpy as np
from numba import cuda


@cuda.jit
def k(a, b, out):
    i = cuda.grid(1)
    out[i, 0] = a[i] // b[i]
    out[i, 1] = a[i] % b[i]
    out[i, 2] = a[i] // 8
    out[i, 3] = a[i] % 8
    out[i, 4] = a[i] % -3
    out[i, 5] = (cuda.threadIdx.x - 1) % cuda.blockDim.x


def main():
    a = [-13, 13, -13, 13, -16, 0, -1, -128]
    b = [4, -4, -4, 4, 8, -9, 127, 7]
    ref = [[x // y, x % y, x // 8, x % 8, x % -3, (i - 1) % 8] for i, (x, y) in enumerate(zip(a, b))]
    for dt in (np.int8, np.int32, np.int64):
        out = np.zeros((8, 6), np.int64)
        k[1, 8](np.array(a, dt), np.array(b, dt), out)
        assert out.tolist() == ref, (dt, out)


if __name__ == "__main__":
    main()
