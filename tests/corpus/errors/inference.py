"""Types that do not merge, and errors that say where a type came from."""

# rules: infer.conflict, infer.merge, report.origin, flow.if
# check: -s '(float64[::1], uint64)'
from numba import cuda, float32


def either(a, n):
#   ^ error: the result of 'either' may be float64[::1] or uint64, and no type holds both [type-conflict]
    if n > 0:
        return a
    return n


def inner(a, i):
    return a[i]
#          ^ error: float64 [index]
#   note: in the call of inner(float64[::1], float64)
#   note: in the call of outer(float64[::1], uint64)
#   note: while compiling chain(float64[::1], uint64)


def outer(a, n):
    return inner(a, n / 2)


@cuda.jit
def chain(a, n):
    a[0] = outer(a, n)
    a[1] = outer(a, n)


@cuda.jit
def conflicts(a, n):
    if n > 0:
        x = a
    else:
        x = (1, 2)
    a[0] = x[0]
#          ^ error: 'x' may be float64[::1] or (int64, int64), and no type holds both [type-conflict]
#   note: it is float64[::1] here
#   note: and (int64, int64) here
    grown = ()
    for value in a:
        grown += (value,)
#       ^ error: 'grown' may be () or (float64,) [type-conflict]
    either(a, n)
    if a:
#      ^ error: float64[::1] is neither true nor false [conversion]
        pass


@cuda.jit
def origins(a, n):
    middle = a.size / 2
    a[middle] = 0
#   ^ error: float64 [index]
#   note: 'middle' is float64 because of this assignment
    while n > 0:
        n = float32(n - 1)
    a[0] = n & 1
#          ^ error: float64 [operands]
#   note: 'n' is float64 because it must hold both
#   note: and the float32 that it is given here
