"""A tuple of device functions is indexed at run time, in kernels and in ufuncs, on every target."""

import numpy as np
from numba import cuda


@cuda.jit("f8(f8)", device=True, inline=True)
def halve(x):
    return x / 2


@cuda.jit("f8(f8)", device=True, inline=True)
def square(x):
    return x * x


@cuda.jit(device=True)
def negate(x):
    return -x


STEPS = (halve, square, negate)


@cuda.jit
def pick(out, x, which):
    i = cuda.grid(1)
    if i < out.size:
        out[i] = STEPS[which[i]](x[i])


@cuda.jit
def chain(out, x):
    i = cuda.grid(1)
    if i < out.size:
        value = x[i]
        for step in STEPS:
            value = step(value)
        out[i] = value


def pick_one(x, which):
    return STEPS[which](x)


def main():
    from kukri import vectorize

    x, which = np.array([2.0, 3.0, 4.0, 5.0, 6.0]), np.array([0, 1, 2, -1, -3])
    out = np.zeros(5)
    pick[1, 32](out, x, which)
    assert out.tolist() == [1, 9, -4, -5, 3]
    chain[1, 32](out, x)
    assert out.tolist() == [-1, -2.25, -4, -6.25, -9]
    for target in ("cuda", "cpu", "parallel"):
        assert vectorize("f8(f8, i8)", target=target)(pick_one)(x, which).tolist() == [1, 9, -4, -5, 3]
    try:
        pick[1, 32](out, x, which + 7)
        cuda.synchronize()
    except IndexError:
        pass
    else:
        raise AssertionError("an index past the end of the tuple went unreported")
    pick[1, 32](out, x, which)
    assert out.tolist() == [1, 9, -4, -5, 3]


if __name__ == "__main__":
    main()
