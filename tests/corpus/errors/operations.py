"""One case of each fault in an operation."""

# rules: assign.unpack, flow.for
# check: -s '(float64[::1], int64)'
from numba import cuda


@cuda.jit
def operations(a, n):
    a[0] = (n, n) - 1
#          ^ error: (int64, int64) [operands]
    a[1] = 1j
#   ^ error: complex128 cannot be converted to float64 [conversion]
#   note: take its .real
    a[2] = 1 + 2**64
#          ^ error: fits neither int64 nor uint64 [conversion]
    a[3] = a.shpae[0]
#          ^ error: float64[::1] has no attribute 'shpae' [attribute]
#   note: did you mean 'shape'?
    a[4] = n[0]
#          ^ error: int64 cannot be indexed [index]
    pair = (n, 0.5)
    pair[0] = 1
#   ^ error: a tuple cannot be changed in a kernel [readonly]
    a[5] = pair[n]
#          ^ error: its index must be known at compile time [not-constant]
    x, y = cuda.grid(1)
#   ^ error: int64 is one value, and cannot be unpacked into 2 targets [unpack]
    x, y, z = pair
#   ^ error: (int64, float64) has 2 items, and cannot be unpacked into 3 targets [unpack]
    for i in n:
#            ^ error: int64 has no length and cannot be looped over [not-iterable]
#   note: use range()
        pass
    a[6] = a(0)
#          ^ error: float64[::1] cannot be called [not-callable]
    a[7] = len(a, n)
#          ^ error: is given 2 arguments [arguments]
