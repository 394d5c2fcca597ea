"""Derivatives that would be wrong."""

# rules: slopes.refused, backward.memory
# check:

from kukri import cuda, grad, vjp


def power(x, n):
    return x * power(x, n - 1) if n > 0 else 1.0


@cuda.jit("(f8[::1],)")
def recursive(a):
    a[0] = grad(power)(a[1], 3)


#          ^ error: cannot pass through a recursion [derivative]
#            note: custom_vjp


@cuda.jit("(f8[::1], f8[::1])")
def doubles(out, x):
    out[0] = x[1]
    x[0] = 2


#   ^ error: 'x' is an input, so the kernel must only read it [derivative]
#     note: it is read here


in_place = vjp(doubles, "out", "x")
