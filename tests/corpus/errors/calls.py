"""Calls that cannot be made."""

# rules: call.arguments, call.result, call.recursion, call.closures
# check: -s '(float64[::1], int64)'
from numba import cuda


def blend(x, y, *, weight=0.5):
    return x * weight + y


@cuda.jit
def binding(a, n):
    blend(n)
#   ^ error: blend() is missing the argument 'y' [arguments]
#   note: it is defined here
    blend(n, n, n)
#   ^ error: blend() takes 2 positional arguments, but is given 3 [arguments]
    blend(n, n, x=1)
#   ^ error: blend() is given 'x' twice [arguments]
    blend(n, n, wieght=1)
#   ^ error: blend() has no keyword parameter 'wieght' [arguments]
#   note: did you mean 'weight'?
    blend(*a)
#         ^ error: the length of what '*' spreads must be known at compile time [not-constant]
    return n
#   ^ error: kernels are void, but this returns int64 [kernel-return]
#   note: device=True


def forever(n):
#   ^ error: the result of 'forever' cannot be inferred from its recursion [recursion]
    return forever(n + 1)


@cuda.jit
def recursion(a, n):
    forever(n)

    def count_down(k):
        return 0 if k == 0 else count_down(k - 1)
#                               ^ error: 'count_down' is inlined, so it cannot call itself [recursion]

    count_down(n)


def adder(k):
    return lambda x: x + k


@cuda.jit
def closures(a, n):
    adder(n)(1)
#   ^ error: cannot be called after the device function that defines it has returned [not-callable]

    def scaler(k):
        return lambda x: x * k

    for i in range(n):
        scale = scaler(i)
    a[0] = scale(2)
#          ^ error: 'scale' holds a closure that an earlier pass of a loop made [unsupported]
