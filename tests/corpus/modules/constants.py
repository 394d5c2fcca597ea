"""Constants come from NumPy, SciPy and tables that the file computes. Host code around them is passed over."""

# rules: modules.libraries, modules.unknown, modules.host-code, modules.budget, modules.name
# run: -k physical --grid 1 --block 1 'out=np.zeros(6)' --print out
# prints: out = [299792458.0, 1.0545718176461565e-34, 1.1920928955078125e-07, 2.2250738585072014e-308, 32767.0, 0.30000001192092896]
# run: -k table --grid 1 --block 4 'out=np.zeros(4)' --print out
# prints: out = [2.0, 3.0, 8.0, 21.0]
# run: -k plotted --grid 1 --block 1 'out=np.zeros(1)'
# fails: the value of 'SHOWN' is not known at compile time
# fails: kukri does not know the module 'viewer'
# run: -k chosen --grid 1 --block 1 'out=np.zeros(1)'
# fails: the value of 'OPTIONS' is not known at compile time
# run: -k configured --grid 1 --block 1 'out=np.zeros(1)'
# fails: the value of 'Limits.depth' is not known at compile time
# run: -k endless --grid 1 --block 1 'out=np.zeros(1)'
# fails: past the evaluator's limit
import os
from types import SimpleNamespace

import matplotlib.pyplot as plt
import scipy.constants as si
import viewer
from numba import cuda
from numpy import *
from scipy.constants import hbar

TENTH = float32(0.1)
EPSILON = finfo(float32).eps
TOTAL = (arange(10**9) ** 2).sum()

TABLE = ones(4)
for i in range(1, 4):
    TABLE[i] = TABLE[i - 1] * i + 1
TABLE += array([1, 1, 3, 5])
ON_DEVICE = cuda.to_device(TABLE)
plt.plot(TABLE)

SHOWN = linspace(0, 1, 4)
viewer.plot(SHOWN)


class Limits:
    depth = 3


OPTIONS = SimpleNamespace(scale=1.0)
if os.environ.get("LARGE"):
    OPTIONS.scale = 8.0
    Limits.depth = 9


@cuda.jit
def physical(out):
    out[0] = si.c
    out[1] = hbar
    out[2] = EPSILON
    out[3] = finfo(out.dtype).tiny
    out[4] = iinfo(int16).max
    out[5] = TENTH + TENTH + TENTH


@cuda.jit
def table(out):
    out[cuda.grid(1)] = TABLE[cuda.grid(1)]


@cuda.jit
def plotted(out):
    out[0] = SHOWN[0]


@cuda.jit
def chosen(out):
    out[0] = OPTIONS.scale


@cuda.jit
def configured(out):
    out[0] = Limits.depth


@cuda.jit
def endless(out):
    out[0] = TOTAL


if __name__ == "__main__":
    TABLE = None
