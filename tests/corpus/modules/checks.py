"""A file's own checks run, and so do its handlers and its context managers."""

# rules: modules.raising, modules.with
# run: -k k --grid 1 --block 1 'out=np.zeros(3, int)' --print out
# prints: out = [64, 8, 2]
# run: -k k --grid 1 --block 1 'out=np.zeros(3, int)' -D WIDTH=33
# fails: Python cannot run this file: this raises AssertionError: whole warps only
from numba import cuda

WIDTH = 64
assert WIDTH % 32 == 0, "whole warps only"

try:
    DEPTH = {32: 4}[WIDTH]
except KeyError:
    DEPTH = 8


class Doubled:
    factor = 1

    def __enter__(self):
        Doubled.factor = 2

    def __exit__(self, *error):
        Doubled.factor = 1


with Doubled():
    FACTOR = Doubled.factor


@cuda.jit
def k(out):
    out[0] = WIDTH
    out[1] = DEPTH
    out[2] = FACTOR
