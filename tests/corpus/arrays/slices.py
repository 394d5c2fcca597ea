"""Slices, new axes and views that come back from functions."""

# rules: arrays.index, arrays.slice, arrays.returned, arrays.view-layout
# run: -k cut --grid 1 --block 1 'out=np.zeros((14, 9), int)' 'a=np.arange(12).reshape(3, 4)' step=-2 end=None --print out
# prints: out = [[2, -1, 7, 5, 0, 0, 0, 0, 0], [2, -1, 11, 3, 0, 0, 0, 0, 0], [2, 2, -1, 3, 1, 11, 9, 0, 0], [0, -1, 0, 0, 0, 0, 0, 0, 0], [1, 4, 1, -1, 4, 5, 6, 7, 0], [3, -1, 2, 6, 10, 0, 0, 0, 0], [2, 2, -1, 6, 7, 10, 11, 0, 0], [4, -1, 0, 1, 2, 3, 0, 0, 0], [3, -1, 1, 2, 3, 0, 0, 0, 0], [1, -1, 7, 0, 0, 0, 0, 0, 0], [2, -1, 6, 4, 0, 0, 0, 0, 0], [1, -1, 0, 0, 0, 0, 0, 0, 0], [2, -1, 4, 8, 0, 0, 0, 0, 0], [3, -1, -1, 0, 1, 0, 0, 0, 0]]
# run: -k cut --grid 1 --block 1 'out=np.zeros((14, 9), int)' 'a=np.arange(12).reshape(4, 3).T' step=3 end=1 --print out
# prints: out = [[2, -1, 1, 10, 0, 0, 0, 0, 0], [1, -1, 9, 0, 0, 0, 0, 0, 0], [2, 2, -1, 9, 3, 11, 5, 0, 0], [0, -1, 0, 0, 0, 0, 0, 0, 0], [1, 4, 1, -1, 1, 4, 7, 10, 0], [3, -1, 6, 7, 8, 0, 0, 0, 0], [2, 2, -1, 7, 10, 8, 11, 0, 0], [1, -1, 0, 0, 0, 0, 0, 0, 0], [3, -1, 3, 6, 9, 0, 0, 0, 0], [1, -1, 10, 0, 0, 0, 0, 0, 0], [2, -1, 7, 1, 0, 0, 0, 0, 0], [2, -1, 2, 5, 0, 0, 0, 0, 0], [2, -1, 8, 11, 0, 0, 0, 0, 0], [3, -1, 4, 5, 6, 0, 0, 0, 0]]
# run: -k cut --grid 1 --block 1 'out=np.zeros((14, 9), int)' 'a=np.arange(12).reshape(3, 4)' step=0 end=1
# fails: ValueError: slice step cannot be zero
# run: -k contiguous --grid 1 --block 1 'out=np.zeros(4, int)' 'a=np.arange(24).reshape(2, 3, 4)' --print out
# prints: out = [11, 19, 7, 7]
import numpy as np
from _show import show
from numba import cuda


@cuda.jit(device=True)
def halves(row):
    return row[: len(row) // 2], row[len(row) // 2 :]


@cuda.jit(device=True)
def scratch(x):
    room = cuda.local.array(4, np.int64)
    room[:] = x, x + 1, x + 2, x + 3
    return room[1:]


@cuda.jit
def cut(out, a, step, end):
    show(out[0], a[1, ::step])
    show(out[1], a[::step, -1])
    show(out[2], a[-100:100:2, 3:-100:-2])
    show(out[3], a[2, 3:1])
    show(out[4], a[None, 1, ..., None])
    show(out[5], a[..., 2])
    last_two = slice(-2, None)
    show(out[6], a[last_two, last_two])
    show(out[7], a[0, : end if step > 0 else None])
    show(out[8], a[0, 1 : np.uint64(2**63 + step)])
    show(out[9], a[1, :: -(2**63) + 1])
    show(out[10], a[::-1][::-1, ::-1][1, 1::2])
    low, high = halves(a[2] if step > 0 else a[:, 0])
    show(out[11], low)
    show(out[12], high)
    show(out[13], scratch(step))


@cuda.jit("int64(int64[:, ::1])", device=True)
def c_corner(m):
    return m[-1, -1]


@cuda.jit("int64(int64[::1, :])", device=True)
def fortran_corner(m):
    return m[-1, -1]


@cuda.jit
def contiguous(out, a):
    out[:] = c_corner(a[0]), c_corner(a[1, :2]), fortran_corner(a.T[:, 1:2, 0]), c_corner(a[0, 1, None])
