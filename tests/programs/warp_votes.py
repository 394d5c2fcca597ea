"""All four warp votes give each warp its own answer, including the top ballot bit."""

import numpy as np
from numba import cuda, uint32


@cuda.jit
def k(flag, out):
    t = cuda.threadIdx.x
    p = flag[t] != 0
    out[t, 0] = uint32(cuda.ballot_sync(0xFFFFFFFF, p))
    out[t, 1] = cuda.any_sync(0xFFFFFFFF, p)
    out[t, 2] = cuda.all_sync(0xFFFFFFFF, p)
    out[t, 3] = cuda.eq_sync(0xFFFFFFFF, p)


def main():
    flag = np.zeros(96, np.int32)
    flag[[1, 31]] = 2
    flag[32:64] = -1
    out = np.full((96, 4), -1, np.int64)
    k[1, 96](flag, out)
    ref = [[0x80000002, 1, 0, 0], [0xFFFFFFFF, 1, 1, 1], [0, 0, 0, 1]]
    assert out.tolist() == np.repeat(ref, 32, axis=0).tolist(), out[::32]


if __name__ == "__main__":
    main()
