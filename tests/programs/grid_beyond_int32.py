"""Global thread indices and the grid size stay correct past 2**31 threads."""

import numpy as np
from numba import cuda


@cuda.jit
def k(out):
    if cuda.blockIdx.x == cuda.gridDim.x - 1 and cuda.threadIdx.x == 1023:
        out[0] = cuda.grid(1)
        out[1] = cuda.gridsize(1)
        out[2] = cuda.blockIdx.x * cuda.blockDim.x + cuda.threadIdx.x


def main():
    blocks = 2**21 + 1
    out = np.zeros(3, np.int64)
    k[blocks, 1024](out)
    assert out.tolist() == [2**31 + 1023, 2**31 + 1024, 2**31 + 1023], out


if __name__ == "__main__":
    main()
