"""Kernels, callees and variables may have non-ASCII names, and similar names stay distinct."""

import numpy as np
from numba import cuda, int64


@cuda.jit(device=True)
def f_α(x):
    return x + 1


@cuda.jit(device=True)
def f_β(x):
    return x * 10


@cuda.jit
def 计算(größe, out):
    ячейки = cuda.shared.array(4, int64)
    θ = cuda.threadIdx.x
    ячейки[θ] = f_β(f_α(größe[θ]))
    cuda.syncthreads()
    out[θ] = ячейки[3 - θ]


def main():
    out = np.zeros(4, np.int64)
    计算[1, 4](np.arange(4, dtype=np.int64), out)
    assert out.tolist() == [40, 30, 20, 10], out


if __name__ == "__main__":
    main()
