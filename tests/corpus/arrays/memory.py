"""Frozen, local and shared arrays."""

# rules: arrays.frozen, arrays.local, arrays.dynamic-shared
# run: -k frozen --grid 1 --block 2 'out=np.zeros((2, 6))' --print out
# prints: out = [[1.0, 2.0, 3.0, 11.0, 8999.0, 0.0], [2.0, 4.0, 7.0, 7.0, 8998.0, 6.0]]
# run: -k scratch --grid 1 --block 3 'out=np.zeros((3, 4), int)' --print out
# prints: out = [[12, 4, 20, 2], [6, 2, 10, 1], [0, 0, 0, 0]]
# run: -k divide --grid 1 --block 3 --shared 62 'out=np.zeros((3, 5))' n=3 --print out
# prints: out = [[2.5, -2.0, 202.0, 62.0, 7.0], [1.5, -1.0, 201.0, 62.0, 7.0], [0.5, 0.0, 200.0, 62.0, 7.0]]
import numpy as np
from numba import cuda

ODD = np.array([1, 2, 3], np.uint8)
WAVES = np.array([1 + 2j, 3 + 4j])
GRID = np.arange(12, dtype=np.float32).reshape(3, 4)
COLUMNS = GRID.T
SPARSE = GRID[::-1, ::3]
LARGE = np.arange(9000.0)
SIDE = 2


@cuda.jit
def frozen(out):
    t = cuda.threadIdx.x
    waves = cuda.const.array_like(WAVES)
    out[t, :5] = ODD[t], waves[t].imag, COLUMNS[3, t], SPARSE[t, 1], LARGE[-1 - t]
    out[t, 5] = (GRID[0] if t else out[t, :0].view(np.float32)).sum()


@cuda.jit(device=True)
def counted(size, start):
    room = cuda.local.array(size, np.int64)
    room.fill(start)
    return room.sum()


@cuda.jit
def scratch(out):
    t = cuda.threadIdx.x
    tile = cuda.shared.array((SIDE + 1, SIDE * 2), "i2")
    mine = cuda.local.array(tile.shape[1], out.dtype)
    mine[:] = t, 10 * t, counted(SIDE, t), counted((SIDE, 3), t)
    tile[t] = mine
    cuda.syncthreads()
    out[t] = tile[2 - t, ::-1]


@cuda.jit
def divide(out, n):
    t = cuda.threadIdx.x
    pool = cuda.shared.array(0, np.uint8)
    doubles = cuda.shared.array(0, np.float64)
    pairs = pool[8 * n : 16 * n].view(np.int32).reshape(n, 2)
    tail = pool[16 * n :][::-1]
    doubles[t] = t + 0.5
    pairs[t] = t, -t
    tail[t] = 200 + t
    cuda.syncthreads()
    out[t] = pool[: 8 * n].view(np.float64)[2 - t], pairs[2 - t, 1], pool[-3 + t], pool.size, doubles.size
