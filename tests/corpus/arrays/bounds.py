"""Every way to index an array, just inside its bounds and just outside."""
# rules: arrays.bounds, arrays.unchecked, sanitize.option

import numpy as np
from numba import cuda, float32, int32
from numba.cuda.random import xoroshiro128p_dtype, xoroshiro128p_next

TABLE = np.arange(5)
STATES = np.zeros(2, xoroshiro128p_dtype)
PAIR = np.dtype([("key", np.int32), ("values", np.float64, 3)])


# run: -k shifted --grid 2 --block 3 'a=np.zeros(6, int)' by=0 --print a
# prints: a = [1, 1, 1, 1, 1, 1]
# run: -k shifted --grid 2 --block 3 'a=np.zeros(6, int)' by=-6 --print a
# prints: a = [1, 1, 1, 1, 1, 1]
# run: -k shifted --grid 2 --block 3 'a=np.zeros(6, int)' by=1
# fails: IndexError: index 6 is out of bounds for shape (6,), at tests/corpus/arrays/bounds.py:27 in block (1, 0, 0), thread (2, 0, 0)
# run: -k shifted --grid 2 --block 3 'a=np.zeros(6, int)' by=-7
# fails: IndexError: index -7 is out of bounds for shape (6,), at tests/corpus/arrays/bounds.py:27 in block (0, 0, 0), thread (0, 0, 0)
# run: -k shifted --grid 1 --block 1 'a=np.zeros(6, int)' by=2**32
# fails: index 4294967296 is out of bounds
# run: -k shifted --grid 1 --block 1 'a=np.zeros(0, int)' by=0
# fails: index 0 is out of bounds for shape (0,)
@cuda.jit
def shifted(a, by):
    a[cuda.grid(1) + by] = 1


# The address is inside the array, but the index is not inside its axis.
# run: -k fetch --grid 1 --block 1 'a=np.ones((3, 4))' 'index=(0, 4)'
# fails: index (0, 4) is out of bounds for shape (3, 4), at tests/corpus/arrays/bounds.py:47
# run: -k fetch --grid 1 --block 1 'a=np.arange(12).reshape(3, 4)' 'index=(-3, 3)'
# prints: 3
# run: -k fetch --grid 1 --block 1 'a=np.ones((1, 2, 3, 2, 1))' 'index=(0, 1, 3, 0, 0)'
# fails: index 3 on axis 2 is out of bounds for shape (1, 2, 3, 2, 1)
# run: -k fetch --grid 1 --block 1 'a=np.ones((1,) * 8)' 'index=(0,) * 7 + (-2,)'
# fails: index -2 on axis 7 is out of bounds for an extent of 1
# run: -k fetch --grid 1 --block 1 'a=np.ones(3)' 'index=np.uint64(2**64 - 1)'
# fails: index 18446744073709551615 is out of bounds for shape (3,)
@cuda.jit
def fetch(a, index):
    print(item_of(a, index))


def item_of(a, index):
    return a[index]


# run: -k only_callee --grid 1 --block 1 'a=np.ones(3)'
# fails: index 3 is out of bounds for shape (3,), at tests/corpus/arrays/bounds.py:47
@cuda.jit(boundscheck=False)
def only_callee(a):
    a[0] = checked_item_of(a, 3)


checked_item_of = cuda.jit(item_of, device=True, sanitize=True)


# run: -k each --grid 1 --block 1 --shared 16 'a=np.zeros((3, 4), np.int32)' 'pairs=np.zeros(2, PAIR)' wrong=0 --print a
# prints: a = [[0, 0, 0, 0], [0, 0, 0, 4], [0, 0, 1, 5]]
# run: -k each --grid 1 --block 1 --shared 16 'a=np.zeros((3, 4), np.int32)' 'pairs=np.zeros(2, PAIR)' wrong=1
# fails: index (1, 3) is out of bounds for shape (2, 3), at tests/corpus/arrays/bounds.py:91
# run: -k each --grid 1 --block 1 --shared 16 'a=np.zeros((3, 4), np.int32)' 'pairs=np.zeros(2, PAIR)' wrong=2
# fails: index 4 is out of bounds for shape (4,), at tests/corpus/arrays/bounds.py:92
# run: -k each --grid 1 --block 1 --shared 16 'a=np.zeros((3, 4), np.int32)' 'pairs=np.zeros(2, PAIR)' wrong=3
# fails: index 7 is out of bounds for shape (7,), at tests/corpus/arrays/bounds.py:93
# run: -k each --grid 1 --block 1 --shared 16 'a=np.zeros((3, 4), np.int32)' 'pairs=np.zeros(2, PAIR)' wrong=4
# fails: index 5 is out of bounds for shape (5,), at tests/corpus/arrays/bounds.py:94
# run: -k each --grid 1 --block 1 --shared 16 'a=np.zeros((3, 4), np.int32)' 'pairs=np.zeros(2, PAIR)' wrong=5
# fails: index (3, 3) is out of bounds for shape (3, 4), at tests/corpus/arrays/bounds.py:95
# run: -k each --grid 1 --block 1 --shared 16 'a=np.zeros((3, 4), np.int32)' 'pairs=np.zeros(2, PAIR)' wrong=6
# fails: index 0 is out of bounds for shape (0,), at tests/corpus/arrays/bounds.py:96
# run: -k each --grid 1 --block 1 --shared 16 'a=np.zeros((3, 4), np.int32)' 'pairs=np.zeros(2, PAIR)' wrong=7
# fails: index 2 is out of bounds for shape (2,), at tests/corpus/arrays/bounds.py:97
# run: -k each --grid 1 --block 1 --shared 16 'a=np.zeros((3, 4), np.int32)' 'pairs=np.zeros(2, PAIR)' wrong=8
# fails: index 3 is out of bounds for shape (3,), at tests/corpus/arrays/bounds.py:97
# run: -k each --grid 1 --block 1 --shared 16 'a=np.zeros((3, 4), np.int32)' 'pairs=np.zeros(2, PAIR)' wrong=9
# fails: index (:, 4) is out of bounds for shape (3, 4), at tests/corpus/arrays/bounds.py:98
# run: -k each --grid 1 --block 1 --shared 16 'a=np.zeros((3, 4), np.int32)' 'pairs=np.zeros(2, PAIR)' wrong=10
# fails: index 2 is out of bounds for shape (2,), at tests/corpus/arrays/bounds.py:98
# run: -k each --grid 1 --block 1 --shared 16 'a=np.zeros((3, 4), np.int32)' 'pairs=np.zeros(2, PAIR)' wrong=11
# fails: index -13 is out of bounds for shape (12,), at tests/corpus/arrays/bounds.py:99
# run: -k each --grid 1 --block 1 --shared 16 'a=np.zeros((3, 4), np.int32)' 'pairs=np.zeros(2, PAIR)' wrong=12
# fails: index 4 is out of bounds for shape (4,), at tests/corpus/arrays/bounds.py:100
@cuda.jit
def each(a, pairs, wrong):
    def past(which):
        return int(wrong == which)

    cuda.shared.array((2, 3), float32)[1, 2 + past(1)] = 0
    cuda.shared.array(0, int32)[3 + past(2)] = 0
    cuda.local.array(7, int32)[6 + past(3)] = 0
    a[1, 3] = TABLE[4 + past(4)]
    cuda.atomic.add(a, (2 + past(5), 3), 2)
    cuda.atomic.compare_and_swap(a[2, 2 : 3 - past(6)], 0, 1)
    pairs[1 + past(7)].values[2 + past(8)] = 1
    a[:, 3 + past(9)][1:99][1 + past(10)] += 3
    a.T.flat[-12 - past(11)] = 0
    cuda.stcs(a[0], 3 + past(12), 0)


# A builtin that indexes is blamed on the call that went wrong.
# run: -k draws --grid 1 --block 1 states=STATES
# fails: index 2 is out of bounds for shape (2,), at tests/corpus/arrays/bounds.py:109
@cuda.jit
def draws(states):
    xoroshiro128p_next(states, 1)
    xoroshiro128p_next(states, 2)


# The check of a[2] lies between a product and its sum, and they still fuse: (1 + 2**-30) ** 2 - (1 + 2**-29).
# run: -k fused --grid 1 --block 1 'a=np.array([1 + 2**-30, 1 + 2**-30, 1 + 2**-29])'
# prints: 1.000000
@cuda.jit
def fused(a):
    print((a[0] * a[1] - a[2]) * 2.0**60)


# The other threads go on through barriers and shuffles without the one that has raised.
# run: -k ragged --grid 2 --block 64 'a=np.ones(255, np.float32)' 'out=np.zeros(1)'
# fails: index 255 is out of bounds for shape (255,), at tests/corpus/arrays/bounds.py:130 in block (1, 0, 0), thread (63, 0, 0)
# run: -k ragged --grid 2 --block 64 'a=np.ones(256, np.float32)' 'out=np.zeros(1)' --print out
# prints: out = [512.0]
@cuda.jit
def ragged(a, out):
    cells = cuda.shared.array(64, float32)
    t = cuda.threadIdx.x
    for start in range(0, len(a), 128):
        cells[t] = a[start + cuda.grid(1)]
        cuda.syncthreads()
        cuda.atomic.add(out, 0, cells[t] + cuda.shfl_xor_sync(0xFFFFFFFF, cells[63 - t], 1))
        cuda.syncthreads()
