"""One kernel sees the same elements through every layout."""

# rules: arrays.type, arrays.attributes, arrays.negative-index, arrays.unaligned, arrays.loop, arrays.flat
# run: -k look --grid 1 --block 1 'out=np.zeros(16, int)' 'a=np.arange(6).reshape(2, 3)' --print out --print a
# prints: out = [2, 3, 24, 8, 6, 2, 8, 48, 2, 3, 5, 104, 203, 32, 14, 3267]
# prints: a = [[0, 1, 50], [63, 4, 5]]
# run: -k look --grid 1 --block 1 'out=np.zeros(16, int)' 'a=np.arange(6, dtype="i2").reshape(3, 2).T' --print out --print a
# prints: out = [2, 3, 2, 4, 6, 2, 2, 12, 2, 1, 5, 203, 401, 6, 23, 6249]
# prints: a = [[0, 2, 50], [61, 3, 5]]
# run: -k look --grid 1 --block 1 'out=np.zeros(16, int)' 'a=np.arange(24.0).reshape(4, 6)[::-2, 1::2]' --print out --print a
# prints: out = [2, 3, -96, 16, 6, 2, 8, 48, 2, 7, 11, 2109, 2307, -80, 219, 378060]
# prints: a = [[19.0, 21.0, 50.0], [67.0, 9.0, 11.0]]
# run: -k look --grid 1 --block 1 'out=np.zeros(16, int)' 'a=PACKED["wide"]' --print out --print a
# prints: out = [2, 3, 27, 9, 6, 2, 8, 48, 2, 1099511627776, -6, -195, 1099511628076, 36, -15, 53876069774087]
# prints: a = [[1, -2, 50], [1099511627836, 5, -6]]
# run: -k positions --grid 1 --block 1 'out=np.zeros((7, 3), int)' 'a=np.arange(6).reshape(3, 2).T' --print out
# prints: out = [[0, 0, 0], [0, 1, 2], [0, 2, 4], [1, 0, 1], [1, 1, 3], [1, 2, 5], [3267, 24135, 1]]
# run: -k only --grid 1 --block 1 'out=np.zeros(1)' 'a=np.array([[2.5]])' --print out
# prints: out = [2.5]
# run: -k only --grid 1 --block 1 'out=np.zeros(1)' 'a=np.zeros((2, 1))'
# fails: ValueError: item() needs an array of one element, and this has 2
# run: -k cells --grid 1 --block 1 'out=np.zeros(4, int)' 'a=np.arange(6).reshape(3, 2).T' --print out
# prints: out = [12345, 3, 6, 2]
# run: -k cells --grid 1 --block 1 'out=np.zeros(4, int)' 'a=np.arange(9).reshape(3, 3)[:, ::2]' --print out
# prints: out = [23568, 2, 6, 2]
import numpy as np
from numba import cuda

PACKED = np.zeros((2, 3), [("narrow", "u1"), ("wide", "i8")])
PACKED["wide"] = [[1, -2, 3], [2**40, 5, -6]]


@cuda.jit
def look(out, a):
    out[0:2] = a.shape
    out[2:4] = a.strides
    out[4:9] = a.size, a.ndim, a.itemsize, a.nbytes, len(a)
    out[9] = a[-1, -3]
    out[10] = a[np.uint8(1)][np.int8(-1)]
    out[11] = a.flat[4] + 100 * a.flat[-5]
    out[12] = a.item(3) + 100 * a.item(0, 2)
    out[13] = np.int64(a[1:, 1:].ctypes.data - a.ctypes.data)
    for row in a:
        out[14] = out[14] * 10 + row[1]
    for item in a.flat:
        out[15] = out[15] * 7 + item
    a[0, -1] = 50
    a.flat[3] += 60


@cuda.jit
def positions(out, a):
    for at, (index, item) in enumerate(np.ndenumerate(a)):
        out[at] = index + (item,)
    for i, j, k in np.ndindex(2, 1, a.shape[1]):
        out[6, 0] = out[6, 0] * 7 + i * 3 + j + k
    for index in np.ndindex(a.shape):
        out[6, 1] = out[6, 1] * 10 + a[index]
    for _ in np.ndindex(()):
        out[6, 2] += 1
    for _ in np.ndindex(3, 0):
        out[6, 2] += 10


@cuda.jit
def only(out, a):
    out[0] = a.item()


@cuda.jit
def cells(out, a):
    for cell in np.nditer(a):
        out[0] = out[0] * 10 + cell.item()
    out[1:] = np.shape(a)[1], np.size(a), np.ndim(a)
