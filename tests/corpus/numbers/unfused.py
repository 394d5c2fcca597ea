"""Operators of a class fuse with their caller, and `fma=False` reaches all that a kernel calls."""

# rules: numbers.fusion
# run: -k plain --grid 1 --block 1 'out=np.zeros(3)' 'a=np.array([2.0**27 + 1, 2.0**54 + 2**28])' --print out
# prints: out = [1.0, 0.0, 1.0]
# run: -k exact --grid 1 --block 1 'out=np.zeros(3)' 'a=np.array([2.0**27 + 1, 2.0**54 + 2**28])' --print out
# prints: out = [0.0, 0.0, 0.0]
from typing import NamedTuple

from numba import cuda


class Boxed(NamedTuple):
    value: float

    def __mul__(self, other):
        return Boxed(self.value * other)


def error_of(a):
    return a[0] * a[0] - a[1]


@cuda.jit(device=True, fma=False)
def unfused(a):
    return a[0] * a[0] - a[1]


def body(out, a):
    out[0] = error_of(a)
    out[1] = unfused(a)
    out[2] = (Boxed(a[0]) * a[0]).value - a[1]


plain, exact = cuda.jit(body), cuda.jit(fma=False)(body)
