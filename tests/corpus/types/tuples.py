"""Tuples, named tuples, and global lists and dicts as tables."""

# rules: tuples.index, tuples.compare, tuples.named, tuples.tables
# run: -k plain --grid 1 --block 1 'out=np.zeros(9)' 'given=(3, (0.5, 2), np.arange(3))' i=-1 --print out
# prints: out = [1.0, 0.5, 2.0, 2.0, 1.0, 1.0, 0.0, 0.0, 1.0]
# run: -k plain --grid 1 --block 1 'out=np.zeros(9)' 'given=(3, (0.5, 2), np.arange(3))' i=3
# fails: IndexError: tuple index 3 is out of range
# run: -k named --grid 1 --block 1 'out=np.zeros(10)' 'ray=Ray(Point(1, y=2.5), np.arange(3.0))' --print out
# prints: out = [0.75, 0.0, 2.5, 1.0, 15.0, 2.0, 10.0, 1.0, 3.0, 5.0]
# run: -k tables --grid 1 --block 1 'out=np.zeros(4)' i=2 --print out
# prints: out = [5.0, 4.0, 1.0, 0.0]
# run: -k tables --grid 1 --block 1 'out=np.zeros(4)' i=1
# fails: KeyError
from collections import namedtuple
from typing import NamedTuple

import numpy as np
from numba import cuda

Point = namedtuple("Point", "x, y", defaults=[10])


class Ray(NamedTuple):
    origin: Point
    samples: np.ndarray
    weight: float = 0.25


CORNER = Point(4)._replace(x=5)
PRIMES = [2, 3, 5]
MASSES = {2: 4.0, 6: 12, -1: 0.5}


@cuda.jit
def plain(out, given, i):
    count, (half, two), row = given
    numbers = (count, two, row[1])
    out[:4] = numbers[i], given[1][0], numbers[::-1][1], len(given[1:])
    out[4:] = numbers < (3, 2, 2), numbers == (3.0, 2, 1), numbers[:2] >= numbers, half in numbers, i + 3 in numbers


@cuda.jit(device=True)
def mirrored(point):
    return type(point)(y=point.x, x=point.y)


@cuda.jit
def named(out, ray):
    point = Point(0, 0)
    for sample in ray.samples:
        point = point._replace(x=point.x + sample * ray.weight)
    x, y = mirrored(ray.origin)
    made = Ray(CORNER, ray.samples[1:], weight=2)
    out[:6] = point.x, point.y, x, y, made.origin.x + made[0][1], made.samples[0] * made.weight
    out[6:] = Point(7).y, ray.origin == (1, 2.5), len(made), CORNER[int(x) - 2]


@cuda.jit
def tables(out, i):
    out[:] = PRIMES[i], MASSES[i], i + 4 in MASSES, i + 2 in PRIMES
