"""An enum's own method is refused in a kernel and at the top of the file, and a named tuple's is there."""

# rules: types.own-methods, arrays.update
# check: -s '(int64[::1],)'
import enum
from typing import NamedTuple

from numba import cuda


class Vec(NamedTuple):
    x: float
    y: float

    def __add__(self, other):
        return Vec(self.x + other.x, self.y + other.y)

    def __eq__(self, other):
        return self.x == other.x


class Side(enum.Enum):
    NEITHER = "neither"

    def __bool__(self):
        return False


UNIT = Vec(1.0, 0.0)
TWICE = UNIT + UNIT
SAME = UNIT == Vec(1.0, 5.0)
HAS_SIDE = bool(Side.NEITHER)


@cuda.jit
def kernel(out):
    out[0] = UNIT.x + UNIT[1]
    out[3] = not Side.NEITHER
#            ^ error: the class 'Side' has its own '__bool__', which a kernel cannot run [unsupported]
    out[4] = TWICE[0]
#            ^ error: is not known at compile time [unknown-value]
#   note: has its own '__add__'
    out[5] = SAME
#            ^ error: is not known at compile time [unknown-value]
#   note: has its own '__eq__'
    out[6] = HAS_SIDE
#            ^ error: is not known at compile time [unknown-value]
#   note: has its own '__bool__'
    out /= 2
#   ^ error: this gives float64, which NumPy does not store in place in an array of int64 [conversion]
