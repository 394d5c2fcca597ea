"""Weak literals leave float32 alone. Each row holds a result's size in bytes, or its value."""

# rules: numbers.weak
# run: -k sizes --grid 1 --block 1 'out=np.zeros(16, np.int8)' 'x=np.ones(3, np.float32)' n=2 --print out
# prints: out = [4, 4, 4, 4, 4, 4, 4, 4, 4, 4, 4, 8, 8, 8, 8, 8]
# run: -k values --grid 1 --block 1 'out=np.zeros(4)' 'x=np.float32(0.1)' n=1 --print out
# prints: out = [0.30000000447034836, 0.0, 1.0, 2.0]
# run: -k values --literals weak --grid 1 --block 1 'out=np.zeros(4)' 'x=np.float32(0.1)' n=1 --print out
# prints: out = [0.30000001192092896, 1.0, 1.0, 2.0]
import math

import numpy as np
from numba import cuda, float32, float64

RATE = 0.25
WIDE = np.float64(0.25)


def size(value):
    return 4 if isinstance(value.real, float32) else 8


@cuda.jit(literals="weak")
def sizes(out, x, n):
    total = 0
    for value in x:
        total += 0.5 * value
    v = x[0]
    out[:4] = size(total), size(2 * v + 1), size(v * RATE / math.sqrt(2 * math.pi)), size(v if n else 0.0)
    out[4:8] = size(max(v, 0)), size(v**0.5), size(math.atan2(v, -1)), size(v % 2)
    out[8:11] = size(v * 1j), size(complex(v, 0) ** 2), size(np.clip(v, 0, 1.5))
    out[11:] = size(v * WIDE), size(v * float64(2)), size(v * n), size(n * 0.5), size(RATE)


@cuda.jit
def values(out, x, n):
    out[:] = x * 3, x == 0.1, (0, n)[n], 5 // 2
