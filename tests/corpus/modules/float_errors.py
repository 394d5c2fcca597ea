"""Once NumPy may raise, arithmetic that meets an error is unknown, and the rest is known."""

# rules: modules.float-errors
# run: -k known --grid 1 --block 1 'out=np.zeros(2)' --print out
# prints: out = [-inf, 0.25]
# run: -k raising --grid 1 --block 1 'out=np.zeros(1)'
# fails: NumPy may report an error in this arithmetic
import numpy as np

from kukri import cuda

with np.errstate(divide="ignore"):
    LOGS = np.log(np.arange(2.0))

np.seterr(all="raise")
INVERSES = 1 / np.arange(1.0, 5.0)
try:
    SCALE = np.float64(1) / 0
except FloatingPointError:
    SCALE = 1.0


@cuda.jit
def known(out):
    out[0] = LOGS[0]
    out[1] = INVERSES[3]


@cuda.jit
def raising(out):
    out[0] = SCALE
