"""A local array with a zero extent is accepted and reports its shape."""

import numpy as np
from numba import cuda, float32

EXTRA = 0


@cuda.jit
def k(out):
    scratch = cuda.local.array((3, EXTRA), float32)
    out[0] = scratch.shape[0]
    out[1] = scratch.shape[1]
    out[2] = scratch.size


def main():
    out = np.full(3, -1, np.int64)
    k[1, 1](out)
    assert out.tolist() == [3, 0, 0], out


if __name__ == "__main__":
    main()
