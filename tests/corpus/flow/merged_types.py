"""Where a kernel's types depart from Python's. The expected types are numba-cuda's."""

# rules: infer.merge, infer.loop, infer.isinstance
# run: -k merged --grid 1 --block 1 'x=np.float32(1.5)' n=1
# prints: True True True True
# prints: (1.000000, 2) 1.000000 True True
# prints: False True False True False
import numpy as np
from numba import cuda, float32, float64, int8, int16, int32, int64, uint8, uint32, uint64


def one_or_half(n):
    if n > 0:
        return 1
    return 0.5


@cuda.jit
def merged(x, n):
    print(
        isinstance(int8(1) if n else uint8(1), int16),
        isinstance(int32(1) if n else uint32(1), int64),
        isinstance(n if n else uint64(1), int64),
        isinstance(x if n else 0, float64),
    )
    wide = 0
    narrow = float32(0)
    for _ in range(n):
        wide += x
        narrow += x
    print((1, 2) if n else (0.5, 3), one_or_half(n), isinstance(wide, float64), isinstance(narrow, float32))
    print(
        isinstance(x, float),
        isinstance(x, np.floating),
        isinstance(n > 0, int),
        isinstance(n, (float, int)),
        isinstance(n, np.unsignedinteger),
    )
