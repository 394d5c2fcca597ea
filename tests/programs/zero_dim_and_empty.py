"""0-d arrays can be read and written, and empty arrays keep their shape and iterate zero times."""

import numpy as np
from numba import cuda


@cuda.jit
def k(cell, flat, grid, out):
    cell[()] = cell[()] * 2 + cell.size
    seen = 0
    for _ in flat:
        seen += 1
    for r in range(grid.shape[0]):
        seen += 10 + len(grid[r])
    out[0] = cell.ndim
    out[1] = flat.size
    out[2] = grid.size
    out[3] = seen


def main():
    cell = np.array(20.5)
    out = np.full(4, -1, np.int64)
    k[1, 1](cell, np.zeros(0, np.float32), np.zeros((3, 0), np.int32), out)
    assert cell.shape == () and float(cell) == 42.0, cell
    assert out.tolist() == [0, 0, 0, 30], out


if __name__ == "__main__":
    main()
