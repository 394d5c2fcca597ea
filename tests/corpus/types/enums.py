"""Enums of numbers and of other values."""

# rules: enums.member, enums.int, enums.call
# run: -k members --grid 1 --block 1 'out=np.zeros(10)' given=Color.GREEN n=1 --print out
# prints: out = [1.0, 0.0, 1.0, 2.0, 1.0, 3.0, 1.0, 7.0, 0.0, 0.0]
# run: -k members --grid 1 --block 1 'out=np.zeros(10)' 'given=Color(1)' n=3 --print out
# prints: out = [0.0, 1.0, 1.0, 1.0, 1.0, 2.0, 3.0, 5.0, 1.0, 0.0]
# run: -k members --grid 1 --block 1 'out=np.zeros(10)' given=Color.RED n=9
# fails: ValueError: this is not a valid Color
# run: -k integers --grid 1 --block 1 'out=np.zeros(8, "i4")' axis=Axis.Z --print out
# prints: out = [30, 7, 1, 5, 2, 2, 1, 1]
# run: -k others --grid 1 --block 1 'out=np.zeros(4)' 'given=Moon["IO"]' n=0 --print out
# prints: out = [1.0, 0.0, 1821.6, 0.0]
# run: -k others --grid 1 --block 1 'out=np.zeros(4)' given=Moon.IO n=1 --print out
# prints: out = [0.0, 1.0, 1560.8, 0.0]
import enum
from enum import Enum, IntEnum, IntFlag, auto

import numpy as np
from numba import cuda


class Color(Enum):
    RED = auto()
    GREEN = auto()
    BLUE = auto()
    CRIMSON = 1

    def describe(self):
        return self.name


@enum.unique
class Axis(IntEnum):
    X = 0
    Y = 1
    Z = 2


class Access(IntFlag):
    READ = auto()
    WRITE = auto()
    RUN = auto()


class Moon(Enum):
    IO = (1821.6, 1.769)
    EUROPA = (1560.8, 3.551)


Shade = Enum("Shade", "LIGHT DARK")
PRICES = {Color.RED: 5, Color.GREEN: 7, Color.BLUE: 9}
AXES = len(Axis) + Axis.X


@cuda.jit(device=True)
def next_color(color):
    match color:
        case Color.RED:
            return Color.GREEN
        case Color.GREEN:
            return Color["BLUE"]
    return Color.CRIMSON


@cuda.jit
def members(out, given, n):
    out[:5] = given == Color.GREEN, given is Color.CRIMSON, given != Shade.DARK, given.value, bool(given)
    out[5:] = (
        next_color(given).value,
        Color(n).value,
        PRICES[given],
        given in (Color.RED, Color.BLUE),
        Color(n) is given,
    )


@cuda.jit
def integers(out, axis):
    room = cuda.local.array(AXES, np.int32)
    room[:] = 10, 20, 30
    level = axis if axis > Axis.Y else 0.5
    out[:4] = room[axis], axis * 3 + Axis.Y, axis == 2, np.int16(Access.RUN | Access.READ)
    out[4] = axis
    out[5:] = level, not Axis.X, axis == Access.WRITE


@cuda.jit
def others(out, given, n):
    moon = Moon.EUROPA if n else given
    out[:] = moon == Moon.IO, moon is not given, moon.value[0], moon == Color.RED
