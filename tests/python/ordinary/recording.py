"""Writes what a case gives into an array, with its arrays' shapes and dtypes. It runs in a kernel and in Python."""

import numpy as np
from kukri import cuda


def record(out, at, value):
    if isinstance(value, tuple):
        for member in value:
            at = record(out, at, member)
        return at
    if not isinstance(value, np.ndarray):
        out[at] = value
        return at + 1
    at = record(out, at, (value.shape, value.dtype.itemsize, ord(value.dtype.kind)))
    for element in value.flat:
        at = record(out, at, element)
    return at


@cuda.jit
def run(out, x, case):
    record(out, 0, case(x))
