"""Records are copied, compared and unpacked."""

# rules: records.values
# run: -k kernel --grid 1 --block 1 'out=np.zeros(5)' --print out
# prints: out = [2.0, 4.0, 1.0, 0.0, 1.0]
import numpy as np
from numba import cuda

PAIR = np.dtype([("key", np.int32), ("weight", np.float64)])


@cuda.jit
def kernel(out):
    pairs = cuda.local.array(2, PAIR)
    pairs[0], pairs[1] = (1, 0.5), (2, 4.0)
    pairs[0], pairs[1] = pairs[1].copy(), pairs[0].copy()
    key, weight = pairs[0]
    out[:] = key, weight, pairs[1].key, pairs[0] == pairs[1], pairs[1] == pairs[1].copy()
