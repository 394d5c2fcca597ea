"""A file's overloads are not run, and the stub is not mistaken for them."""

# check:

from numba import cuda
from numba.extending import overload


def clear(a):
    pass


@overload(clear)
def pick_clear(a):
    return lambda a: a.fill(0)


@cuda.jit("void(float32[:])")
def kernel(a):
    clear(a)
#   ^ error: the value of 'clear' is not known at compile time [unknown-value]
#     note: it has overloads, which only the Python package can choose among
