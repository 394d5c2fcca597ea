"""A ufunc whose `out` overlaps an argument gives NumPy's result, or raises."""

import numpy as np
from numba import cuda


def shifted_up(a):
    np.add(a[0, :-1], a[0, 1:], a[0, 1:])


def shifted_down(a):
    np.add(a[0, :-1], a[0, 1:], a[0, :-1])


def shifted_rows(a):
    np.negative(a[:-1, :-1], a[1:, 1:])


def in_place(a):
    np.multiply(a, a, a)


def columns(a):
    np.subtract(a[:, 0], a[:, 3], a[:, 1])


def first_row_broadcast(a):
    np.subtract(a, a[0], a)


def last_column_broadcast(a):
    np.subtract(a, a[:, -1:], a)


def narrower_out(a):
    np.positive(a[0], a[0].view(np.float32)[4:])


def reversed_source(a):
    np.negative(a[0, ::-1], a[0])


def both_sides(a):
    np.add(a[0, :-2], a[0, 2:], a[0, 1:-1])


def table():
    return np.arange(1.0, 17).reshape(4, 4) ** 2


for function in (
    shifted_up,
    shifted_down,
    shifted_rows,
    in_place,
    columns,
    first_row_broadcast,
    last_column_broadcast,
    narrower_out,
):
    got, wanted = table(), table()
    cuda.jit(function)[1, 1](got)
    function(wanted)
    assert got.tobytes() == wanted.tobytes(), (function.__name__, got, wanted)

for function in (reversed_source, both_sides):
    try:
        cuda.jit(function)[1, 1](table())
    except ValueError as error:
        assert "overlaps" in str(error), error
    else:
        raise AssertionError(function.__name__)
