"""Barriers work after a whole block returns early and after a callee with several exits."""

import numpy as np
from numba import cuda, int64


@cuda.jit(device=True)
def first_factor(n):
    if n < 2:
        return 0
    for d in range(2, n):
        if n % d == 0:
            return d
    return n


@cuda.jit
def k(live, out):
    box = cuda.shared.array(64, int64)
    b = cuda.blockIdx.x
    t = cuda.threadIdx.x
    if live[b] == 0:
        return
    box[t] = first_factor(t + b)
    cuda.syncthreads()
    out[b, t] = box[(t + 33) % 64]


def main():
    out = np.full((3, 64), -1, np.int64)
    k[3, 64](np.array([1, 0, 1], np.int32), out)
    ref = [next((d for d in range(2, n + 1) if n % d == 0), 0) for n in range(66)]
    assert out[0].tolist() == np.roll(ref[0:64], -33).tolist(), out[0]
    assert out[1].tolist() == [-1] * 64, out[1]
    assert out[2].tolist() == np.roll(ref[2:66], -33).tolist(), out[2]


if __name__ == "__main__":
    main()
