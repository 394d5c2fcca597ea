"""Assigning to views."""

# rules: arrays.assign, arrays.overlap, arrays.store
# run: -k spread --grid 1 --block 1 'out=np.zeros((8, 2, 3), "i2")' 'v=np.array([1.9, -2.9, 3.0])' --print out
# prints: out = [[[5, 5, 5], [5, 5, 5]], [[1, -2, 3], [1, -2, 3]], [[1, 2, 3], [1, 2, 3]], [[1, 2, 3], [4, 5, 6]], [[8, 8, 8], [9, 9, 9]], [[3, -2, 1], [3, -2, 1]], [[2, 2, 2], [5, 5, 5]], [[1, -1, -1], [0, -1, -1]]]
# run: -k spread --grid 1 --block 1 'out=np.zeros((8, 2, 3), "i2")' 'v=np.array([7.0])' --print out
# prints: out = [[[5, 5, 5], [5, 5, 5]], [[7, 7, 7], [7, 7, 7]], [[1, 2, 3], [1, 2, 3]], [[1, 2, 3], [4, 5, 6]], [[8, 8, 8], [9, 9, 9]], [[7, 7, 7], [7, 7, 7]], [[2, 2, 2], [5, 5, 5]], [[7, -1, -1], [0, -1, -1]]]
# run: -k spread --grid 1 --block 1 'out=np.zeros((8, 2, 3), "i2")' 'v=np.zeros(2)'
# fails: ValueError: cannot assign 2 values to an axis of 3
# run: -k spread --grid 1 --block 1 'out=np.zeros((8, 2, 4), "i2")' 'v=np.zeros(4)'
# fails: ValueError: cannot assign 3 values to an axis of 4
# run: -k along --grid 1 --block 1 'a=np.arange(42).reshape(6, 7)' --print a
# prints: a = [[0, 0, 1, 2, 3, 4, 5], [9, 10, 11, 12, 13, 12, 13], [20, 19, 18, 17, 16, 15, 14], [21, 23, 25, 27, 25, 26, 27], [32, 29, 31, 31, 30, 33, 29], [36, 37, 38, 39, 40, 41, 41]]
# run: -k across --grid 1 --block 1 'a=np.arange(45).reshape(5, 3, 3)' --print a
# prints: a = [[[0, 3, 6], [1, 4, 7], [2, 5, 8]], [[11, 14, 17], [10, 13, 16], [9, 12, 15]], [[18, 19, 20], [21, 18, 19], [24, 21, 22]], [[28, 31, 34], [28, 31, 34], [28, 31, 34]], [[41, 37, 38], [40, 40, 41], [39, 43, 44]]]
# run: -k through_local --grid 1 --block 1 'out=np.zeros((2, 2, 3))' 'v=np.array([[1], [2]])' --print out
# prints: out = [[[0.5, 0.25, 0.125], [1.0, 1.0, 1.0]], [[1.0, 1.0, 1.0], [0.125, 0.125, 0.125]]]
# run: -k through_local --grid 1 --block 1 'out=np.zeros((2, 2, 3))' 'v=np.array([4, 5, 6])' --print out
# prints: out = [[[0.5, 0.25, 0.125], [4.0, 5.0, 6.0]], [[6.0, 6.0, 6.0], [0.125, 0.125, 0.125]]]
# run: -k through_local --grid 1 --block 1 'out=np.zeros((2, 2, 2))' 'v=np.array([4, 5, 6])'
# fails: ValueError: cannot assign 3 values to an axis of 2
import numpy as np
from numba import cuda

STEPS = np.array([0.5, 0.25, 0.125])


@cuda.jit
def spread(out, v):
    out[0] = 5.5
    out[1] = v
    out[2] = 1, 2, 3
    out[3] = (1, 2, 3), (4, 5.5, 6)
    out[4] = (8,), (9,)
    out[5, :, ::-1] = v[None, :]
    out[6] = out[3, :, 1:2]
    out[7, :, 1:].fill(-1)
    out[7, 0, 0] = v[0, ...]
    out[7, 1:1] = v


@cuda.jit
def along(a):
    a[0, 1:] = a[0, :-1]
    a[1, :-2] = a[1, 2:]
    a[2] = a[2, ::-1]
    a[3, :4] = a[3, ::2]
    a[4, ::-2] = a[4, 1:5]
    a[5, ::-1][1:] = a[5, ::-1][:-1]


@cuda.jit
def across(a):
    a[0] = a[0].T
    a[1] = a[1].T[::-1]
    a[2, 1:, 1:] = a[2, :-1, :-1]
    a[3] = a[3, :, 1]
    a[4, :, 0] = a[4, 1, ::-1]


@cuda.jit
def through_local(out, v):
    room = cuda.local.array((2, 3), np.float32)
    room[:] = v
    room[1] = STEPS
    out[0] = room[::-1]
    out[1] = room[:, 2:]
