"""NumPy's composite functions. The arguments of each have one type, and its row converts the result back to that."""

import math

import numpy as np
from kukri import cuda

any_width = cuda.jit(device=True, literals="weak")


def maximum(a, b):
    return a if a != a or (b == b and np.greater_equal(a, b)) else b


def minimum(a, b):
    return a if a != a or (b == b and np.less_equal(a, b)) else b


def fmax(a, b):
    return a if b != b or (a == a and np.greater_equal(a, b)) else b


def fmin(a, b):
    return a if b != b or (a == a and np.less_equal(a, b)) else b


def clip(a, lowest, highest):
    return minimum(maximum(a, lowest), highest)


def sign(x):
    kind = type(x)
    if x == 0:
        return kind(0)
    if isinstance(x, np.complexfloating):
        return x / abs(x)
    return kind(1) if x > 0 else kind(-1) if x < 0 else x


def square(x):
    return x * x


@any_width
def reciprocal(x):
    return 1 / x


def fmod(a, b):
    if isinstance(a, np.floating):
        return math.fmod(a, b)
    rest = a % b
    return rest - b if rest != 0 and (a < 0) != (b < 0) else rest


@any_width
def logaddexp(a, b):
    if a == b:
        return a + math.log(2)
    return max(a, b) + math.log1p(math.exp(-abs(a - b)))


@any_width
def heaviside(x, at_zero):
    return at_zero if x == 0 else 1 if x > 0 else 0 if x < 0 else x


@any_width
def sinc(x):
    return 1 if x == 0 else np.sin(math.pi * x) / (math.pi * x)


@any_width
def is_close(a, b, relative, absolute):
    slack = (1e-8 if absolute is None else absolute) + (1e-5 if relative is None else relative) * abs(b)
    return a == b or (np.isfinite(b) and abs(a - b) <= slack)


def round_scaled(x, digits):
    scale = type(x)(10) ** abs(digits)
    return np.rint(x * scale) / scale if digits >= 0 else np.rint(x / scale) * scale
