"""Views that change the order, the shape or the element type."""

# rules: arrays.transpose, arrays.reshape, arrays.view, arrays.complex-parts
# run: -k turn --grid 1 --block 1 'out=np.zeros((3, 10), int)' 'a=np.arange(6).reshape(1, 2, 3)' axis=-1 --print out
# prints: out = [[3, 2, 1, -1, 0, 3, 1, 4, 2, 5], [3, 1, 2, -1, 0, 3, 1, 4, 2, 5], [3, 1, 2, -1, 0, 3, 1, 4, 2, 5]]
# run: -k turn --grid 1 --block 1 'out=np.zeros((3, 10), int)' 'a=np.arange(6).reshape(1, 2, 3)' axis=1
# fails: ValueError: transpose() needs each of the array's axes once
# run: -k fold --grid 1 --block 1 'out=np.zeros((4, 10), int)' 'a=np.arange(6).reshape(2, 3)' rows=3 --print out --print a
# prints: out = [[3, 2, -1, 0, 1, 2, 3, 4, 5, 0], [1, 6, 1, -1, 0, 1, 2, 3, 4, 5], [3, 1, -1, 0, 2, 4, 0, 0, 0, 0], [2, 0, 5, -1, 0, 0, 0, 0, 0, 0]]
# prints: a = [[0, 1, 2], [-9, 4, 5]]
# run: -k fold --grid 1 --block 1 'out=np.zeros((4, 10), int)' 'a=np.arange(12).reshape(2, 6)[::-1, ::-2]' rows=1 --print out --print a
# prints: out = [[1, 6, -1, 11, 9, 7, 5, 3, 1, 0], [1, 6, 1, -1, 11, 9, 7, 5, 3, 1], [3, 1, -1, 11, 7, 3, 0, 0, 0, 0], [2, 0, 5, -1, 0, 0, 0, 0, 0, 0]]
# prints: a = [[11, 9, 7], [-9, 3, 1]]
# run: -k fold --grid 1 --block 1 'out=np.zeros((4, 10), int)' 'a=np.arange(6).reshape(2, 3)' rows=4
# fails: ValueError: cannot reshape an array of 6 elements
# run: -k fold --grid 1 --block 1 'out=np.zeros((4, 10), int)' 'a=np.arange(6).reshape(2, 3)' rows=-1
# fails: ValueError: cannot reshape an array of 6 elements
# run: -k fold --grid 1 --block 1 'out=np.zeros((4, 10), int)' 'a=np.arange(6).reshape(3, 2).T' rows=3
# fails: ValueError: this array's elements are not evenly spaced in C order
# run: -k regroup --grid 1 --block 1 'out=np.zeros((4, 8), int)' 'a=np.arange(16, dtype="u1").reshape(2, 8)' low=4 high=8 step=1 --print out --print a
# prints: out = [[2, 1, -1, 117835012, 252579084, 0, 0, 0], [4, -1, 256, 770, 1284, 1798, 0, 0], [4, -1, 3854, 3340, 2826, 2312, 0, 0], [4, -1, 0, 0, -128, 63, 0, 0]]
# prints: a = [[0, 1, 2, 3, 4, 5, 6, 7], [8, 9, 10, 11, 0, 0, 128, 63]]
# run: -k regroup --grid 1 --block 1 'out=np.zeros((4, 8), int)' 'a=np.arange(16, dtype="u1").reshape(2, 8)' low=0 high=6 step=1
# fails: ValueError: an axis of 6 bytes cannot be viewed as int32
# run: -k regroup --grid 1 --block 1 'out=np.zeros((4, 8), int)' 'a=np.arange(16, dtype="u1").reshape(2, 8)' low=1 high=5 step=1
# fails: ValueError: a view as int32 needs an address that is a multiple of 4
# run: -k regroup --grid 1 --block 1 'out=np.zeros((4, 8), int)' 'a=np.arange(16, dtype="u1").reshape(2, 8)' low=0 high=8 step=2
# fails: ValueError: to change to a dtype of a different size, the last axis must be contiguous
# run: -k parts --grid 1 --block 1 'out=np.ones((3, 3))' 'z=np.array([1 + 2j, 3 - 4j, 5j], "c8")' --print out --print z
# prints: out = [[1.0, 3.0, 0.0], [5.0, -4.0, 2.0], [0.0, 0.0, 0.0]]
# prints: z = [(1+1j), (3+3j), 0j]
import numpy as np
from _show import show
from numba import cuda


@cuda.jit
def turn(out, a, axis):
    show(out[0], a.T)
    show(out[1], a.transpose(axis, 0, 1))
    show(out[2], np.transpose(a, (1, 0, 2)).transpose())


@cuda.jit
def fold(out, a, rows):
    show(out[0], a.reshape(rows, -1))
    show(out[1], a.reshape((1, a.size, 1)))
    show(out[2], a.ravel()[::2].reshape(3, 1))
    show(out[3], a[:0].reshape(2, 0, 5))
    np.reshape(a, (3, 2))[1, 1] = -9


@cuda.jit
def regroup(out, a, low, high, step):
    show(out[0], a[:, low:high:step].view(np.int32))
    show(out[1], a[0].view("u2"))
    show(out[2], a[1].view(np.uint64).view(np.uint16)[::-1].view(np.int16))
    a.view(np.float32)[1, 1] = 1.0
    show(out[3], a[1, 4:].view(np.int8))


@cuda.jit
def parts(out, z):
    out[0] = z.real
    out[1] = z[::-1].imag
    out[2] = out[0].imag
    z.imag[:] = z.real.real
