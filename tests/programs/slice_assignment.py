"""A column, a row and a local array can be assigned through slices inside a kernel."""

import numpy as np
from numba import cuda, float32


@cuda.jit
def k(m, v):
    tmp = cuda.local.array(3, float32)
    tmp[:] = 0.5
    m[:, 1] = v
    m[2, :] = tmp


def main():
    m = np.zeros((3, 3), np.float32)
    k[1, 1](m, np.array([7, 8, 9], np.float32))
    assert m.tolist() == [[0, 7, 0], [0, 8, 0], [0.5, 0.5, 0.5]], m


if __name__ == "__main__":
    main()
