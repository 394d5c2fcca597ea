"""What can go wrong with functions as values."""

# rules: functions.choice, functions.function-type, functions.ufunc-call
# check:
from numba import cuda


def number(x):
    return x


def pair(x):
    return x, x


def two(x, y):
    return x + y


MIXED = (number, pair)
UNEVEN = (number, two)
total = cuda.reduce(two)


@cuda.jit("void(f8[:], i8)")
def results(out, k):
    out[0] = MIXED[k](1.0)
    #        ^ error: the function 'number' returns float64 and the function 'pair' returns (float64, float64) [type-conflict]
    #   note: choose with a constant index
    out[1] = UNEVEN[k](1.0)
    #        ^ error: two() is missing the argument 'y' [arguments]
    out[2] = total(out)
    #        ^ error: only the host can call it [not-callable]


@cuda.jit("f8(FunctionType(f8(f8)))", device=True)
def declared(f):
    return f(1.0, 2.0)
    #      ^ error: FunctionType(float64(float64)) takes 1 positional argument [arguments]


@cuda.jit("void(f8[:])")
def arity(out):
    out[0] = declared(two)
