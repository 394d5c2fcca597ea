"""Closures with one name and one body but different captured values remain different functions."""

import numpy as np
from numba import cuda


def scaler(factor):
    @cuda.jit(device=True)
    def apply(x):
        return x * factor

    return apply


def pipeline(first, second):
    @cuda.jit
    def k(x, out):
        i = cuda.grid(1)
        out[i] = first(x[i]) * 1000 + second(x[i])

    return k


def main():
    x = np.array([1, 2, 3], np.int64)
    for p, q in ((2, 7), (7, 2), (5, 5)):
        out = np.zeros(3, np.int64)
        pipeline(scaler(p), scaler(q))[1, 3](x, out)
        assert out.tolist() == (x * p * 1000 + x * q).tolist(), (p, q, out)


if __name__ == "__main__":
    main()
