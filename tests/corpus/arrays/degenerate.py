"""Arrays with no dimensions, with no elements, and with more than 2**31."""

# rules: arrays.no-dimensions, arrays.empty, arrays.wide
# run: -k nothing --grid 1 --block 1 'out=np.zeros(9, int)' 'cell=np.array(20.5)' 'empty=np.zeros((3, 0), "i4")' --print out --print cell
# prints: out = [30, 0, 0, 3, 2, 0, 0, 2, 99]
# prints: cell = 99.0
# run: -k wide --grid 1 --block 1 'out=np.zeros(8, int)' 'a=np.broadcast_to(np.array([3, 4, 5], "i1")[:, None], (3, 2**31 - 1))' 'i=np.int32(2)' 'j=np.int32(2**31 - 2)' --print out
# prints: out = [6442450941, 5, 5, 5, 4294967294, 6442450941, 5, 4]
import numpy as np
from numba import cuda

NONE = np.zeros((0, 2), np.float32)
ONE = np.array(7, np.int16)


@cuda.jit
def nothing(out, cell, empty):
    cell[()] = cell[()] * 2 + cell.size
    cell[None][0] += ONE[()]
    cell[...] = cell.item() + cell.reshape(1, 1).shape[1] + cell.sum()
    empty[:] = 1
    empty[:, ::-1] = empty
    for row in empty:
        out[0] += 10 + len(row)
    for _ in empty.flat:
        out[0] += 100
    room = cuda.local.array((2, 0), np.int8)
    out[1:] = cell.ndim, empty.size, empty.T.shape[1], NONE.shape[1], NONE.sum(), room.size, len(room), cell.flat[0]


@cuda.jit
def wide(out, a, i, j):
    out[:4] = a.size, a[i, j], a.flat[2**32], a.flat[-1]
    out[4:] = a[1:, ::-1].size, a.T.nbytes, a[:, i:].T.flat[2**32 + 1], a.item(2**32 - 3)
