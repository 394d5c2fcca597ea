"""What types merge to, optional values, and types as values."""

# rules: types.merge, types.convert, types.optional, types.objects
# run: -k merged --grid 1 --block 1 'out=np.zeros(6, bool)' first=True --print out
# prints: out = [True, True, True, True, True, True]
# run: -k stored --grid 1 --block 1 'small=np.zeros(3, "i1")' 'flags=np.zeros(2, bool)' 'z=np.zeros(1, "c8")' n=300 --print small --print flags --print z
# prints: small = [44, -2, 1]
# prints: flags = [True, False]
# prints: z = [(300+0j)]
# run: -k optional --grid 1 --block 1 'out=np.zeros(7)' 'a=np.array([0, 4, 9])' wanted=9 --print out
# prints: out = [0.0, 1.0, 1.0, 0.0, 1.0, 0.0, 1.0]
# run: -k optional --grid 1 --block 1 'out=np.zeros(7)' 'a=np.array([0, 4, 9])' wanted=5 --print out
# prints: out = [1.0, 0.0, 1.0, 1.0, 0.0, 0.0, -1.0]
# run: -k unwrap --grid 1 --block 1 'a=np.array([0, 4, 9])' wanted=4 --print a
# prints: a = [11, 4, 9]
# run: -k unwrap --grid 1 --block 1 'a=np.array([0, 4, 9])' wanted=5
# fails: TypeError: expected int64, got None
# run: -k objects --grid 1 --block 1 'out=np.zeros(9)' 'a=np.ones(1, "f4")' kind=np.int8 --print out
# prints: out = [0.10000000149011612, 3.0, 2.75, 3.3333332538604736, 1.0, 0.0, 4.0, 1.0, 2.0]
# run: -k objects --grid 1 --block 1 'out=np.zeros(9)' 'a=np.ones(1, "u2")' kind=np.float32 --print out
# prints: out = [0.0, 3.3333332538604736, 2.0, 3.0, 0.0, 1.0, 2.0, 0.0, 2.0]
# run: -k classes --grid 1 --block 1 'out=np.zeros(4, bool)' 'x=Pair(1, 2)' --print out
# prints: out = [True, True, False, False]
# run: -k classes --grid 1 --block 1 'out=np.zeros(4, bool)' 'x=(1, 2)' --print out
# prints: out = [False, True, False, False]
# run: -k classes --grid 1 --block 1 'out=np.zeros(4, bool)' x=Mode.ON --print out
# prints: out = [False, False, True, False]
# run: -k classes --grid 1 --block 1 'out=np.zeros(4, bool)' 'x=np.datetime64("2020")' --print out
# prints: out = [False, False, False, True]
from collections import namedtuple
from enum import Enum

import numpy as np
from numba import cuda


@cuda.jit
def merged(out, first):
    out[0] = isinstance(np.int32(1) if first else np.uint32(1), np.int64)
    out[1] = isinstance(np.int64(1) if first else np.uint64(1), np.int64)
    out[2] = isinstance(np.int16(1) if first else np.float32(1), np.float32)
    pair = (np.int8(1), True) if first else (np.uint8(1), np.complex64(1))
    out[3] = isinstance(pair[0], np.int16) and isinstance(pair[1], np.complex64)
    wait = np.timedelta64(2, "s") if first else np.timedelta64(5, "ms")
    out[4] = np.int64(wait) == 2000
    out[5] = (out[::2] if first else out).strides[0] == 2


@cuda.jit
def stored(small, flags, z, n):
    small[:] = n, -2.9, True
    flags[:] = n / 1000, n - 300
    z[0] = n


@cuda.jit(device=True)
def find(a, wanted):
    for i, item in enumerate(a):
        if item == wanted:
            return i
    return None


@cuda.jit
def optional(out, a, wanted):
    at, zero = find(a, wanted), find(a, 0)
    out[:6] = at is None, at == 2, at != zero, at == find(a, -1), bool(at), bool(zero)
    rest = a[at:] if at is not None else None
    out[6] = -1 if rest is None else rest.size


@cuda.jit
def unwrap(a, wanted):
    a[0] = find(a, wanted) + 10


@cuda.jit(device=True)
def third(kind):
    return kind(10 / 3)


@cuda.jit
def objects(out, a, kind):
    out[:4] = a.dtype.type(0.1), third(kind), type(a[0])(2.75), third(a.dtype.type)
    out[4:] = a.dtype == np.float32, a.dtype == "uint16", a.dtype.itemsize, a.dtype.kind == "f", np.dtype("i2").itemsize


Pair = namedtuple("Pair", "a b")
Mode = Enum("Mode", "ON OFF")


@cuda.jit
def classes(out, x):
    out[:] = isinstance(x, Pair), isinstance(x, tuple), isinstance(x, Mode), isinstance(x, np.datetime64)
