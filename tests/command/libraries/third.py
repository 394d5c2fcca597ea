from dataclasses import dataclass

import numpy as np
from kukri import cuda, float32, float64, guvectorize, int8, vectorize

TIGHT = np.dtype([("flag", "u1"), ("value", "f8"), ("pair", "i2", 2)])


@dataclass
class Vec:
    y: float32
    x: float32


@dataclass
class Motion:
    times: int8
    by: Vec
    weight: float64


@cuda.jit
def shift(points: "Vec[::1]", motion: Motion):
    i = cuda.grid(1)
    points[i] = Vec(points[i].y + motion.times * motion.by.y, points[i].x + motion.weight * motion.by.x)


@cuda.jit
def gather(out, records, one):
    out[0] = records[1].value + records[1].pair[1] + one.value * one.flag + one.pair[0]


@vectorize(["float32(float32, int32)"], target="cuda")
def scale(x, times):
    return x * times


@guvectorize(["void(float64[:], float64[:], float64[:])"], "(n),(n)->()", target="cuda")
def dot(a, b, out):
    out[0] = 0
    for i in range(a.size):
        out[0] += a[i] * b[i]


@vectorize(["int64(int64, int64)"])
def minus(a, b):
    return a - b


total = cuda.reduce(lambda a, b: a + b)
