"""The warning comes where float64 costs time, and nowhere else."""

# rules: numbers.float64-warning
# check:
import math

from numba import cuda, float32, float64

SIGNATURE = "void(float32[::1], float32[::1])"


@cuda.jit(SIGNATURE)
def literal(out, x):
    out[0] = 1 + x[0] * 0.1
#                ^ warning: float32 is widened to float64 here [float64]
#   note: literals="weak"
    out[1] = x[1] * 0.3


@cuda.jit(SIGNATURE)
def accumulator(out, x):
    total = 0.0
    for value in x:
        total += value
#       ^ warning: float32 is widened to float64 here [float64]
    out[0] = total


@cuda.jit(device=True)
def wave(x):
    return math.sin(2 * x)
#                   ^ warning: float32 is widened to float64 here [float64]


@cuda.jit(SIGNATURE)
def in_callee(out, x):
    out[0] = wave(x[0])


@cuda.jit(SIGNATURE)
def harmless(out, x):
    i = cuda.grid(1)
    out[0] = x[0] * 2.0
    out[1] += 1
    out[2] = max(x[2], 0) if x[2] > 0.1 else 0.0
    out[3] = i / 3 + math.sqrt(i)
    out[4] = x[4] * float32(0.1) + x[5] ** 2
    out[5] = round(x[5], 2)
    print(x[0])


@cuda.jit(SIGNATURE)
def on_purpose(out, x):
    total = float64(0)
    for value in x:
        total += value
    out[0] = total


@cuda.jit("void(float64[::1], float32[::1])")
def has_float64(out, x):
    out[0] = x[0] * 0.1


@cuda.jit(SIGNATURE, literals="weak")
def weak(out, x):
    out[0] = 1 + x[0] * 0.1
