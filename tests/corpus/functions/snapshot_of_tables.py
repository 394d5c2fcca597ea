"""A declared signature keeps the contents of its globals, as numba-cuda does by compiling at once."""

# rules: functions.snapshot
# run: -k read --grid 1 --block 1 'out=np.zeros(4)' --print out
# prints: out = [1.0, 1.0, 1.0, 2.0]
import numpy as np
from numba import cuda

WEIGHTS, STEPS = np.ones(1), [1.0]
NESTED = ({"weights": WEIGHTS},)


@cuda.jit("f8()", device=True)
def early():
    return WEIGHTS[0]


@cuda.jit("void(f8[::1])", device=True)
def more(out):
    out[1] = STEPS[0]
    out[2] = NESTED[0]["weights"][0]


WEIGHTS[:] = 2
STEPS[0] = 2.0


@cuda.jit("void(f8[::1])")
def read(out):
    out[0] = early()
    more(out)
    out[3] = WEIGHTS[0]


WEIGHTS[:] = 3
