"""Instances are made, passed, chosen among and kept in arrays."""

# rules: classes.instances, classes.members, classes.special, classes.merge, classes.globals
# rules: classes.arguments, classes.elements, functions.partial, sharing.sole
# run: -k kernel --grid 1 --block 4 'out=np.zeros((4, 2))' 'line=Line(0.25, 1)' 'step=partial(BENT)' --print out
# prints: out = [[-8.0, 1.5], [-6.0, 2.0], [-4.0, 2.0], [-2.0, 3.0]]
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numba import cuda


@dataclass
class Line:
    slope: np.float32
    offset: int = 0

    def __call__(self, t):
        return self.slope * t + self.offset

    def __rmul__(self, factor):
        return replace(self, slope=factor * self.slope)

    @property
    def root(self):
        return -self.offset / self.slope


class Bent(Line):
    def __call__(self, t):
        return abs(super().__call__(t))


BENT = Bent(-1.5, 1)


@cuda.jit
def kernel(out, line, step):
    i = cuda.grid(1)
    lines = cuda.shared.array(4, Line)
    own = 2 * line
    own.offset += i
    lines[i] = own
    cuda.syncthreads()
    out[i, 0] = lines[3 - i].root
    out[i, 1] = (line, BENT, step, partial(max, i))[i](2)
