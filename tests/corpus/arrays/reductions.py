"""Reductions, their types, and what they do with NaN and with no elements."""

# rules: arrays.sum, arrays.extremes, arrays.search
# run: -k reduce --grid 1 --block 1 'out=np.zeros(13)' 'a=np.array([[100, -3], [127, 127]], "i1").T' --print out
# prints: out = [351.0, -4838700.0, 87.75, 2866.6875, 53.54145590101188, -3.0, 127.0, 2.0, 1.0, 1.0, 1.0, 4.0, 1.0]
# run: -k reduce --grid 1 --block 1 'out=np.zeros(13)' 'a=np.array([True, False, True, True])' --print out
# prints: out = [3.0, 0.0, 0.75, 0.1875, 0.4330127018922193, 0.0, 1.0, 1.0, 0.0, 1.0, 0.0, 3.0, 0.0]
# run: -k reduce --grid 1 --block 1 'out=np.zeros(13)' 'a=np.array([1, np.nan, -2, np.nan], "f4")' --print out
# prints: out = [nan, nan, nan, nan, nan, nan, nan, 1.0, 1.0, 1.0, 1.0, 4.0, 0.0]
# run: -k reduce --grid 1 --block 1 'out=np.zeros(13)' 'a=np.zeros((2, 0))'
# fails: ValueError: an empty array has no least or greatest element
# run: -k skip_nans --grid 1 --block 1 'out=np.zeros(9)' 'a=np.array([np.nan, 1.5, np.nan, -4])' --print out
# prints: out = [-2.5, -6.0, -1.25, -4.0, 1.5, 0.0, 1.0, 1.0, 1.5]
# run: -k search --grid 1 --block 1 'out=np.zeros((5, 3), int)' 'a=np.array([1, 2, 2, 5, np.nan])' 'wanted=np.array([0, 2, 3, 9, np.nan])' --print out
# prints: out = [[0, 0, 0], [1, 3, 0], [3, 3, 0], [4, 4, 0], [4, 5, 0]]
# run: -k widths --grid 1 --block 1 'out=np.zeros(6, bool)' 'small=np.array([200, 100], "u1")' 'single=np.array([0.5, 2], "f4")' 'half=np.ones(3000, "f2")' --print out
# prints: out = [True, True, True, True, True, True]
import numpy as np
from numba import cuda


@cuda.jit
def reduce(out, a):
    out[:5] = a.sum(), a.prod(), a.mean(), a.var(), a.std()
    out[5:9] = a.min(), np.max(a), a.argmin(), np.argmax(a)
    out[9:] = a.any(), a.all(), np.count_nonzero(a), 127 in a


@cuda.jit
def skip_nans(out, a):
    out[:5] = np.nansum(a), np.nanprod(a), np.nanmean(a), np.nanmin(a), np.nanmax(a)
    out[5:] = a[:0].sum(), a[:0].prod(), a[:0].all(), np.max((1, a[1], -3))


@cuda.jit
def search(out, a, wanted):
    for i, x in enumerate(wanted):
        out[i] = np.searchsorted(a, x), a.searchsorted(x, side="right"), np.searchsorted(a[:0], x)


@cuda.jit
def widths(out, small, single, half):
    out[0] = isinstance(small.sum(), np.uint64) and small.sum() == 300
    out[1] = isinstance(small.max(), np.uint8)
    out[2] = isinstance(single.sum(), np.float32)
    out[3] = isinstance(half.sum(), np.float16) and half.sum() == 3000
    out[4] = isinstance(np.dot(small, single), np.float32) and small.dot(single) == 300
    out[5] = isinstance(small.mean(), np.float64)
